// Steps from a kernel, a host operator or an mstx range that the user names.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "stages/passes/kernel_sequence.hpp"
#include "tracemill/ascend/timeline.hpp"

namespace tracemill::passes {

class NamedMarker {
 public:
  explicit NamedMarker(std::string name) : name_(std::move(name)) {}

  const std::string& name() const { return name_; }

  /// Producers number their layers apart, so each one's events go by its name.
  void add(const Event& event, const std::string& producer);
  void add(const Launch& launch);
  void add(const Kernel& kernel);

  /// Empty if nothing has the name.
  Intervals windows(const KernelSequence& kernels) const;

 private:
  enum class Match : std::uint8_t { none, part, whole };
  using Lane = std::tuple<Match, std::string, std::int64_t, std::int64_t>;

  Match match(Symbol name);
  Intervals by_kernels(const KernelSequence& kernels, Match match) const;
  Intervals by_ranges(const KernelSequence& kernels, const Intervals& ranges, bool on_host) const;

  std::string name_;
  absl::flat_hash_map<Symbol, Match> matches_;
  std::map<Match, std::vector<Nanoseconds>> kernel_starts_;
  std::map<Lane, Intervals> ranges_;
  std::map<std::string, Layers> layers_;
  Intervals launches_;  // from each launch to the end of its task
};

}  // namespace tracemill::passes
