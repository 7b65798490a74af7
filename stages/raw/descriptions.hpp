// What the host says of the kernels and the communication that its calls launch.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "stages/raw/dictionaries.hpp"
#include "stages/raw/frames.hpp"
#include "stages/raw/records.hpp"

namespace tracemill::raw {

struct Blocks {
  std::uint16_t count = 0;
  std::uint16_t ratio = 0;  // of the other kind of core, in a mixed kernel
};

struct NodeInfo {
  Symbol name;
  Symbol type;
  Symbol core;
  Blocks blocks;
  bool uses_hf32 = false;
  bool is_static = false;
};

/// A record holds five tensors, and the next one with its stamp and name holds more.
struct TensorList {
  Stamp stamp;
  std::uint64_t name = 0;
  Tensors inputs;
  Tensors outputs;
};

/// Of a call at the node level.
struct Node {
  std::optional<NodeInfo> info;
  TensorList tensors;
  Symbol context_name;
  std::vector<std::uint32_t> contexts;
  std::optional<OperatorInfo> communication;
};

class Descriptions {
 public:
  /// The ends of an inclusive range.
  using ContextRange = std::pair<std::uint32_t, std::uint32_t>;

  /// Reads them all, and gives each to the call that holds it.
  Descriptions(const Context& context, const Dictionaries& names, const Frames& frames);

  const Node& node(const Call& call) const;

  // Of a call at the communication level.

  std::optional<ContextRange> context_range(const Call& call) const;
  bool has_steps(const Call& call) const;

  struct Step {
    std::int64_t connection;
    StepInfo info;
  };
  std::span<const Step> steps(const Call& call, std::uint32_t context) const;

 private:
  Node& node_of(const Call& call);
  void read_nodes(const Context& context, const Dictionaries& names, const Frames& frames);
  void read_contexts(const Context& context, const Dictionaries& names, const Frames& frames);
  void read_communication(const Context& context, const Dictionaries& names, const Frames& frames);

  std::deque<Node> nodes_ = {Node()};      // the first is for calls that nothing describes
  std::vector<std::uint32_t> node_slots_;  // by connection
  absl::flat_hash_map<std::int64_t, ContextRange> ranges_;
  std::vector<Step> steps_;  // by connection and context
};

}  // namespace tracemill::raw
