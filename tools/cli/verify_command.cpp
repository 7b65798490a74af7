#include <array>
#include <cstdio>
#include <list>
#include <map>
#include <stdexcept>

#include <fmt/core.h>

#include "stages/builtin.hpp"
#include "stages/captures/layout.hpp"
#include "stages/captures/source.hpp"
#include "stages/raw/file_names.hpp"
#include "stages/raw/series.hpp"
#include "stages/raw/settings.hpp"
#include "stages/verify/verifier.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/temporary_folder.hpp"
#include "tools/cli/workbench.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::cli {
namespace {

/// Its message follows "not verified: ".
class NotVerifiable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The devices of one PROF folder, whose raw data is read although there is an export.
class ExportAndRawData final : public CaptureSource {
 public:
  Discovery discover(std::span<const std::string> inputs, const std::string& out) const override {
    Discovery discovery{.captures = AscendCaptures().discover(inputs, out).captures};
    for (FoundCapture& found : discovery.captures) {
      Capture& capture = found.capture;
      const std::span<const int> devices(&capture.device, capture.device < 0 ? 0 : 1);
      const std::string obstacle = raw::obstacle_to_decoding(capture.files, devices);
      if (!obstacle.empty()) throw NotVerifiable("its raw data is not decoded, since " + obstacle);
      for (InputFile& file : capture.files) {
        if (raw::is_data_file(file.name)) file.role = role::raw_data;
      }
      found.job = 0;
    }
    return discovery;
  }

  void review(std::span<CaptureOutcome> /*outcomes*/) const override {}
};

void find_prof_folders(const captures::Folder& folder, std::vector<const captures::Folder*>& all) {
  if (captures::is_prof_folder(folder)) return all.push_back(&folder);
  for (const captures::Folder& child : folder.folders) find_prof_folders(child, all);
}

/// From the best to the worst.
enum class Verdict { agreeing, agreeing_in_part, differing, damaged, not_verified };
constexpr std::array verdict_words = {"agreeing", "agreeing in the parts that were compared",
                                      "differing", "damaged", "not verified"};

class Verification {
 public:
  explicit Verification(engine::RunSettings settings) : settings_(std::move(settings)) {
    register_builtin_stages(registry_);
    verify::register_verifier(registry_);
    engine::PipelineDocument document(embedded::pipelines());
    document.load_text(std::string(verify::pipeline_text()), "verify");
    pipeline_ = check_pipeline(document, registry_);
  }

  /// Returns the exit status if it was interrupted, and otherwise 0.
  int add(const captures::Folder& prof) {
    try {
      return run(prof);
    } catch (const NotVerifiable& reason) {
      say(fmt::format("{}\n  not verified: {}", prof.path, reason.what()));
      count(Verdict::not_verified);
      return 0;
    }
  }

  int conclude() const {
    std::vector<std::string> parts;
    parts.reserve(counts_.size());
    for (const auto& [verdict, captures] : counts_) {
      parts.push_back(fmt::format("{} {}", counted(captures, "capture"),
                                  verdict_words.at(static_cast<std::size_t>(verdict))));
    }
    say("Result: " + join(parts, "; "));
    if (counts_.empty() || counts_.begin()->first == Verdict::not_verified) return 1;
    return counts_.rbegin()->first > Verdict::agreeing_in_part ? 3 : 0;
  }

 private:
  static void say(std::string_view text) {
    for (const std::string_view line : split(text, '\n')) {
      if (!line.empty()) std::fputs((printable(line) + '\n').c_str(), stdout);
    }
  }

  int run(const captures::Folder& prof) {
    if (!captures::has_raw_data(prof)) {
      throw NotVerifiable("it has no raw data; profile with data_simplification off to keep that");
    }
    if (!captures::has_current_export(prof)) {
      throw NotVerifiable("it has no text export; run: " + captures::export_commands(prof.path));
    }
    const TemporaryFolder output;
    settings_.inputs = {prof.path};
    settings_.output = output.path();
    const engine::RunReport report = run_pipeline(pipeline_, ExportAndRawData(), settings_);
    if (report.interrupted_by != 0) return report.exit_status();
    for (const CaptureOutcome& outcome : report.outcomes) {
      if (outcome.capture == nullptr) continue;
      say(fmt::format("{}, device {}", prof.path, outcome.capture->device));
      tell(outcome,
           fmt::format("{}/{}/{}", output.path(), outcome.capture->name, verify::result_file));
    }
    return 0;
  }

  void tell(const CaptureOutcome& outcome, const std::string& result_path) {
    const bool was_compared = engine::stamp_of(result_path).has_value();
    say(was_compared ? engine::read_file(result_path)
                     : "  not verified: nothing could be compared");
    bool differs = false;
    bool is_damaged = false;
    bool is_whole = true;
    for (const Problem& problem : outcome.problems) {
      if (problem.code == verify::differs.code) {
        differs = true;
      } else if (problem.code == verify::not_compared.code) {
        is_whole = false;
      } else if (problem.severity == Severity::damage) {
        is_damaged = true;
        say("  damage: " + problem.to_string());
      } else if (problem.code != raw::unconfirmed.code) {
        say("  note: " + problem.to_string());
      }
    }
    if (!was_compared) return count(Verdict::not_verified);
    if (is_damaged) return count(Verdict::damaged);
    if (differs) return count(Verdict::differing);
    count(is_whole ? Verdict::agreeing : Verdict::agreeing_in_part);
  }

  void count(Verdict verdict) { ++counts_[verdict]; }

  engine::RunSettings settings_;
  Registry registry_;
  engine::Pipeline pipeline_;
  std::map<Verdict, std::size_t> counts_;
};

}  // namespace

int verify_command(const Words& words) {
  Arguments arguments(
      "verify CAPTURE... [OPTIONS]",
      "Decodes the raw data of each PROF_* folder at or below CAPTURE, compares it with the "
      "export\n"
      "that msprof wrote beside it, and prints what differs. Writes nothing to CAPTURE.\n"
      "Exit status: 0 all agree, 3 some differ, are damaged or lack a side, 1 nothing was "
      "compared.",
      {"tracemill verify /data/job42/node0_4100_20260101080000000_ascend_ms"});
  arguments.option("threads", "N", "default: the CPUs that this process may use");
  if (!arguments.parse(words)) return 0;

  const Words inputs = arguments.operands(1, words.size());
  const std::list<captures::Folder> trees = captures::walk(inputs, "");
  std::vector<const captures::Folder*> profs;
  for (const captures::Folder& tree : trees) find_prof_folders(tree, profs);
  if (profs.empty()) {
    throw std::runtime_error(fmt::format("no PROF_* folder found in {}", join(inputs, ", ")));
  }
  Verification verification(settings_from(arguments));
  for (const captures::Folder* prof : profs) {
    if (const int interrupted = verification.add(*prof); interrupted != 0) return interrupted;
  }
  return verification.conclude();
}

}  // namespace tracemill::cli
