// A job of numbers, for testing the engine without any real stage.
#pragma once

#include "engine/run/run.hpp"
#include "tests/support/check.hpp"
#include "tests/support/folder.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::test {

struct Number {
  std::int64_t value = 0;
  Symbol label;

  static RecordType describe();
};

/// - count: emits 0 to `to` - 1 plus 1000 × rank, a batch each, parsed in parallel. Throws at
///   `fail_at`, on rank `fail_rank`.
/// - double: doubles each, in batch scope.
/// - print: writes `file` with a line for each row of `first`, then of `second`. Any scope.
/// - cat: writes the capture's data file, opened as text, to `file`.
void register_toy_stages(Registry& registry);

class ToyJob : public CaptureSource {
 public:
  /// Each rank is a folder in/rank_N with one file, data.
  explicit ToyJob(int ranks = 1);

  engine::Pipeline check(const std::string& yaml) const;
  engine::RunReport run(const std::string& yaml) const;

  Discovery discover(std::span<const std::string> inputs, const std::string& out) const override;
  void review(std::span<CaptureOutcome> /*outcomes*/) const override {}

  Folder folder;
  Registry registry;
  engine::RunSettings settings;
};

/// Every problem of the run, a line each.
std::string problems_of(const engine::RunReport& report);

}  // namespace tracemill::test
