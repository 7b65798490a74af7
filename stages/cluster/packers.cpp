// The capture-scope halves of cluster_communication.json and cluster_communication_matrix.json.

#include "stages/cluster/records.hpp"
#include "stages/cluster/register.hpp"
#include "stages/communication/fields.hpp"
#include "stages/communication/names.hpp"
#include "stages/communication/record_json.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::cluster {
namespace {

template <class Value>
using ByGroupAndStep = communication::OrderedMap<std::pair<Symbol, std::int64_t>, Value>;

template <class Item>
std::vector<Block<Item>> as_blocks(ByGroupAndStep<std::string>&& packed) {
  std::vector<Block<Item>> blocks;
  for (auto& [key, items] : packed) blocks.push_back({key.first, key.second, std::move(items)});
  return blocks;
}

std::vector<OperatorBlock> pack_operators(const Batch<CommunicationOperator>& operators) {
  ByGroupAndStep<std::string> packed;
  ByGroupAndStep<std::size_t> sizes;
  for (const CommunicationOperator& op : operators) {
    if (op.selected)
      sizes[{op.group, op.step}] +=
          PackedOperator::overhead + op.name.view().size() + op.text.size();
  }
  for (const auto& [key, size] : sizes) packed[key].reserve(size);

  SpanReader read;
  std::string json;
  for (const CommunicationOperator& op : operators) {
    if (!op.selected) continue;
    json.clear();
    communication::append_record(json, read(op.text));
    PackedOperator{op.name.view(), json}.pack(packed[{op.group, op.step}]);
  }
  return as_blocks<PackedOperator>(std::move(packed));
}

class OperatorPacker {
 public:
  explicit OperatorPacker(Context& context) : context_(context) {}

  void take(const Batch<CommunicationOperator>& operators) {
    context_.defer(
        [operators] { return pack_operators(operators); },
        [this](std::vector<OperatorBlock>&& blocks) { context_.emit(std::move(blocks)); });
    for (const CommunicationOperator& op : operators) {
      if (op.selected) totals_[{op.group, op.step}].add(op);
    }
  }

  void finish() {
    ByGroupAndStep<std::string> packed;
    for (const auto& [key, total] : totals_) {
      PackedOperator{communication::field::total, total.json()}.pack(packed[key]);
    }
    context_.emit(as_blocks<PackedOperator>(std::move(packed)));
  }

 private:
  Context& context_;
  ByGroupAndStep<communication::OperatorTotal> totals_;
};

class LinkPacker {
 public:
  explicit LinkPacker(Context& /*context*/) {}

  Batch<LinkBlock> pack(const Batch<LinkTransfer>& links) const {
    ByGroupAndStep<std::string> packed;
    for (const LinkTransfer& link : links) {
      if (!link.selected) continue;
      PackedLink{.row = communication::row_name(link),
                 .is_total = link.pick == Pick::total,
                 .source = link.source,
                 .target = link.target,
                 .transport = link.transport.view(),
                 .operator_name = link.name.view(),
                 .size_mb = link.size_mb,
                 .transit_ms = link.transit_ms}
          .pack(packed[{link.group, link.step}]);
    }
    return as_blocks<PackedLink>(std::move(packed));
  }
};

}  // namespace

void register_operator_packer(Registry& registry) {
  registry
      .add<OperatorPacker>("cluster_operator_packer", Scope::capture,
                           "Packs a rank's communication operators, and their totals, for "
                           "cluster_communication_writer.")
      .input("operators", &OperatorPacker::take, "the operators")
      .output<OperatorBlock>("their text, by group and step");
}

void register_link_packer(Registry& registry) {
  registry
      .add<LinkPacker>("cluster_link_packer", Scope::batch,
                       "Packs a rank's link records for cluster_communication_matrix_writer.")
      .map("picks", &LinkPacker::pack, "the picks and totals, from link_picks")
      .output<LinkBlock>("the records, by group and step");
}

}  // namespace tracemill::cluster
