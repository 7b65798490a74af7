#include "stages/raw/descriptions.hpp"

#include <algorithm>
#include <array>
#include <string>

#include <fmt/core.h>

#include "stages/raw/series.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::raw {
namespace {

/// What a record says, and the call that holds it.
template <class Content>
using Held = std::optional<std::pair<const Call*, Content>>;

Stamp stamp_of(const Record& record) {
  return {record.u64(16), record.u32(8)};
}

Symbol coded(Record& record, Table table, std::uint32_t code) {
  const std::string_view name = listed_name(table, code);
  return name.empty() ? record.intern(name_of(table, code)) : record.intern(name);
}

NodeInfo decode_node(Record& record, const Dictionaries& names) {
  return {.name = names.text(record.u64(24)),
          .type = names.text(record.u64(36)),
          .core = coded(record, Table::core, record.u32(32)),
          .blocks = {record.u16(44), record.u16(46)},
          .uses_hf32 = record.u32(48) != 0,
          .is_static = record.is_unaging()};
}

constexpr std::uint32_t most_tensors = 5;
constexpr std::size_t first_tensor = 36;
constexpr std::size_t tensor_size = 44;

/// The inputs or the outputs among a record's tensors.
Tensors decode_side(Record& record, std::uint32_t count, std::uint32_t side) {
  std::string shapes;
  std::string types;
  std::string formats;
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t at = first_tensor + index * tensor_size;
    if (record.u32(at) != side) continue;
    if (!types.empty()) {
      for (std::string* list : {&shapes, &types, &formats}) *list += ';';
    }
    const std::uint32_t format = record.u32(at + 4);
    formats += name_of(Table::tensor_format, format == none ? none : format & 0xFF);
    if (const std::uint32_t variant = format >> 8 & 0xFFFF; variant != 0 && format != none) {
      append_integer(formats += ':', variant);
    }
    types += name_of(Table::tensor_type, record.u32(at + 8));
    for (std::size_t size = at + 12; size < at + tensor_size && record.u32(size) != 0; size += 4) {
      if (size > at + 12) shapes += ',';
      append_integer(shapes, record.u32(size));
    }
  }
  return {record.intern(shapes), record.intern(types), record.intern(formats)};
}

/// For one piece. A model launches the same shapes again and again, so each is spelled out once.
class TensorDecoder {
 public:
  explicit TensorDecoder(const Frames& frames) : frames_(&frames) {}

  Held<TensorList> operator()(Record& record) {
    const std::optional<std::uint32_t> count = record.count(32, most_tensors);
    const Call* call = frames_->outermost(level::node, stamp_of(record));
    if (!count || call == nullptr) return std::nullopt;
    const auto [entry, is_new] =
        known_.try_emplace(record.bytes(first_tensor, *count * tensor_size));
    std::array<Tensors, 2>& sides = entry->second;
    if (is_new) sides = {decode_side(record, *count, 0), decode_side(record, *count, 1)};
    return std::pair(call, TensorList{stamp_of(record), record.u64(24), sides[0], sides[1]});
  }

 private:
  const Frames* frames_;
  absl::flat_hash_map<std::string_view, std::array<Tensors, 2>> known_;
};

/// Gathers a node's tensors, so that only whole lists are interned.
class TensorTexts {
 public:
  void add(const Tensors& more) {
    if (more.types.empty()) return;
    const std::string_view gap = types_.empty() ? "" : ";";
    shapes_.append(gap).append(more.shapes.view());
    types_.append(gap).append(more.types.view());
    formats_.append(gap).append(more.formats.view());
  }
  Tensors interned(SymbolPool& pool) const {
    return {pool.intern(shapes_), pool.intern(types_), pool.intern(formats_)};
  }

 private:
  std::string shapes_;
  std::string types_;
  std::string formats_;
};

OperatorInfo decode_operator(Record& record, const Dictionaries& names) {
  return {.data_type = coded(record, Table::data_type, record.u8(25)),
          .algorithm = names.text(record.u64(26)),
          .group = record.u64(42),
          .count = record.u32(34),
          .relays = (record.u8(24) & 1) != 0,
          .retries = (record.u8(24) & 2) != 0};
}

StepInfo decode_step(Record& record, const Dictionaries& names) {
  return {.name = names.text(record.u64(24)),
          .data_type = coded(record, Table::data_type, record.u32(124)),
          .link = coded(record, Table::link, record.u32(128)),
          .transport = coded(record, Table::transport, record.u32(132)),
          .group = record.u64(40),
          .notify = record.u64(72),
          .bytes = record.u64(112),
          .estimate_us = record.field<double>(88),
          .source = record.u32(48),
          .target = record.u32(52),
          .group_size = record.u32(56),
          .plane = record.u32(64),
          .context = record.u32(68),
          .is_payload = record.u32(136) == 1};
}

std::pair<std::int64_t, std::uint32_t> step_order(const Descriptions::Step& step) {
  return {step.connection, step.info.context};
}

}  // namespace

Descriptions::Descriptions(const Context& context, const Dictionaries& names,
                           const Frames& frames) {
  read_nodes(context, names, frames);
  read_contexts(context, names, frames);
  read_communication(context, names, frames);
}

void Descriptions::read_nodes(const Context& context, const Dictionaries& names,
                              const Frames& frames) {
  stream_series(
      context, layout::nodes,
      [&](Record& record) -> Held<NodeInfo> {
        const Call* call = frames.innermost(level::node, stamp_of(record));
        if (call == nullptr) return std::nullopt;
        return std::pair(call, decode_node(record, names));
      },
      [this](const auto& held) { node_of(*held.first).info = held.second; });

  absl::flat_hash_map<const Call*, std::array<TensorTexts, 2>> long_lists;
  stream_series(context, layout::tensors, TensorDecoder(frames), [&](const auto& held) {
    const auto& [call, more] = held;
    TensorList& list = node_of(*call).tensors;
    if (list.stamp != more.stamp || list.name != more.name) {
      list = more;
      long_lists.erase(call);
      return;
    }
    const auto [entry, is_new] = long_lists.try_emplace(call);
    auto& [inputs, outputs] = entry->second;
    if (is_new) {
      inputs.add(list.inputs);
      outputs.add(list.outputs);
    }
    inputs.add(more.inputs);
    outputs.add(more.outputs);
  });
  for (const auto& [call, sides] : long_lists) {
    TensorList& list = node_of(*call).tensors;
    list.inputs = sides[0].interned(context.symbols());
    list.outputs = sides[1].interned(context.symbols());
  }
}

void Descriptions::read_contexts(const Context& context, const Dictionaries& names,
                                 const Frames& frames) {
  constexpr std::uint32_t most_contexts = 55;
  struct Contexts {
    Symbol name;
    std::vector<std::uint32_t> numbers;
  };
  stream_series(
      context, layout::contexts,
      [&](const Record& record) -> Held<Contexts> {
        const std::optional<std::uint32_t> count = record.count(32, most_contexts);
        const bool is_range = record.u16(2) == level::communication;
        const Call* call =
            frames.outermost(is_range ? level::communication : level::node, stamp_of(record));
        if (!count || call == nullptr) return std::nullopt;
        if (is_range && (*count != 2 || record.u32(36) > record.u32(40))) {
          record.report(bad_record, "skipped a record of communication that is not a range");
          return std::nullopt;
        }
        Contexts contexts{names.text(record.u64(24)), std::vector<std::uint32_t>(*count)};
        for (std::size_t index = 0; index < *count; ++index) {
          contexts.numbers[index] = record.u32(36 + 4 * index);
        }
        return std::pair(call, std::move(contexts));
      },
      [this](auto held) {
        auto& [call, contexts] = held;
        if (call->level == level::communication) {
          ranges_[call->connection] = {contexts.numbers.front(), contexts.numbers.back()};
          return;
        }
        node_of(*call).context_name = contexts.name;
        node_of(*call).contexts = std::move(contexts.numbers);
      });
}

void Descriptions::read_communication(const Context& context, const Dictionaries& names,
                                      const Frames& frames) {
  stream_series(
      context, layout::operators,
      [&](Record& record) -> Held<OperatorInfo> {
        const Call* call = frames.outermost(level::node, stamp_of(record));
        if (call == nullptr) return std::nullopt;
        return std::pair(call, decode_operator(record, names));
      },
      [this](const auto& held) { node_of(*held.first).communication = held.second; });

  steps_ = read_series(context, layout::steps, [&](Record& record) -> std::optional<Step> {
    const Call* call = frames.innermost(level::communication, stamp_of(record));
    if (call == nullptr) return std::nullopt;
    return Step{call->connection, decode_step(record, names)};
  });
  context.sort(steps_, [](const Step& a, const Step& b) { return step_order(a) < step_order(b); });
}

Node& Descriptions::node_of(const Call& call) {
  const auto connection = static_cast<std::size_t>(call.connection);
  if (connection >= node_slots_.size()) node_slots_.resize(connection + 1);
  if (node_slots_[connection] == 0) {
    node_slots_[connection] = static_cast<std::uint32_t>(nodes_.size());
    nodes_.emplace_back();
  }
  return nodes_[node_slots_[connection]];
}

const Node& Descriptions::node(const Call& call) const {
  const auto connection = static_cast<std::size_t>(call.connection);
  return nodes_[connection < node_slots_.size() ? node_slots_[connection] : 0];
}

std::optional<Descriptions::ContextRange> Descriptions::context_range(const Call& call) const {
  const auto found = ranges_.find(call.connection);
  return found == ranges_.end() ? std::nullopt : std::optional(found->second);
}

bool Descriptions::has_steps(const Call& call) const {
  return std::ranges::binary_search(steps_, call.connection, {}, &Step::connection);
}

std::span<const Descriptions::Step> Descriptions::steps(const Call& call,
                                                        std::uint32_t context) const {
  return std::ranges::equal_range(steps_, std::pair(call.connection, context), {}, step_order);
}

}  // namespace tracemill::raw
