// A pipeline that has passed every check.
#pragma once

#include <map>

#include "engine/config/document.hpp"
#include "tracemill/discovery.hpp"

namespace tracemill::engine {

struct Wire {
  std::size_t port;      // among the consumer's inputs
  std::size_t producer;  // among the stages
  std::string producer_name;
};

/// By port, where they are known before running.
using InputColumns = std::map<std::string, Columns, std::less<>>;

/// Even phases run on captures and odd ones on the job: 0 is the capture phase, 1 the job phase,
/// 2 the revisit, and 3 the job again.
using Phase = int;
constexpr Phase preparing_phase = -2;

constexpr bool is_job_phase(Phase phase) {
  return phase % 2 != 0;
}

struct PipelineStage {
  std::string name;
  std::string section;
  const StageType* type = nullptr;
  std::string type_name;  // by which the registry finds that type
  Options options;
  std::vector<Wire> wires;  // in the order in which it takes them
  Phase phase = 0;
  InputColumns input_columns;
  /// What it emits; null for a table.
  const RecordType* output_type = nullptr;
  /// Whether it is a sink or feeds one. Other stages do not run.
  bool used = false;
};

struct Pipeline {
  std::string name;
  std::vector<PipelineStage> stages;  // producers before their consumers
  /// What may not be as its author meant, a line each.
  std::vector<std::string> warnings;
};

/// Its message has a line for each mistake.
class PipelineError : public UsageError {
 public:
  explicit PipelineError(const ConfigErrors& errors);

  const std::vector<std::string>& lines() const { return lines_; }

 private:
  std::vector<std::string> lines_;
};

/// Throws PipelineError with every mistake at once.
Pipeline check_pipeline(const PipelineDocument& document, const Registry& registry);

/// A pipeline file that needs no other.
std::string to_yaml(const Pipeline& pipeline);

std::string to_mermaid(const Pipeline& pipeline);

/// The options that were given, or all of them, as a YAML map.
YamlNode to_yaml(const StageType& type, const Options& options, bool with_defaults);

}  // namespace tracemill::engine
