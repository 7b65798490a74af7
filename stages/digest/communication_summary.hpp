// A capture's communication operators and link totals, in the digest's compact form.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "proto/digest.pb.h"
#include "stages/digest/step_summary.hpp"
#include "tracemill/ascend/communication.hpp"
#include "tracemill/ascend/intervals.hpp"
#include "tracemill/ascend/kernels.hpp"
#include "tracemill/context.hpp"

namespace tracemill::digest {

class CommunicationSummary {
 public:
  void add(const CommunicationOperator& operation);
  /// Kernels stand in for the operators of a capture that has no communication.json.
  void add(const Kernel& kernel);
  void add(const LinkTransfer& transfer);
  /// A kernel that computes and meets its group in one.
  void add_fused(const Kernel& kernel);

  /// Once all are added. Gives an operator that has two durations the kernel table's, from which
  /// the steps' times are made too, and reports that.
  void reconcile(const Context& context);

  /// Tells `steps` where the operators say that they belong.
  void state_steps(StepEvidence& steps) const;
  /// When each operator ran; not merged.
  Intervals busy_times() const;
  Intervals fused_times() const;
  /// `launches` run from each launch to the start of its kernel, and are sorted by that start.
  void write(const Intervals& launches, Digest& digest) const;

 private:
  // Texts are views of symbols, which outlive the stage.
  struct Operation {
    std::string_view type;
    std::string_view group;
    std::string_view name;
    std::string_view hash_digits;
    std::int64_t sequence = -1;
    Interval time;
    std::int64_t bytes = 0;
    std::int64_t step = 0;
    Nanoseconds transit = 0;
    bool on_ai_cpu = false;
    bool fused = false;

    auto identity() const { return std::tie(sequence, hash_digits, type); }
  };
  struct LinkKey {
    std::string_view group;
    std::string_view type;
    std::uint32_t source = 0;
    std::uint32_t target = 0;
    std::string_view transport;

    auto operator<=>(const LinkKey&) const = default;
  };
  struct LinkTotal {
    double megabytes = 0;
    double transit_ms = 0;
  };

  std::optional<Interval> contradiction_of(const Operation& operation) const;
  void drop_second_names();
  std::vector<Operation> operations_by_start() const;

  const std::vector<Operation>& operations() const {
    return reported_.empty() ? from_kernels_ : reported_;
  }

  std::vector<Operation> reported_;
  std::vector<Operation> from_kernels_;
  std::vector<Operation> fused_;
  std::map<LinkKey, LinkTotal> links_;
  std::map<std::string_view, std::uint32_t> position_in_group_;
};

}  // namespace tracemill::digest
