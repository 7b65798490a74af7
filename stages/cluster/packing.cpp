// The capture-scope halves of cluster_communication.json and cluster_communication_matrix.json.

#include "stages/cluster/packing.hpp"

#include <utility>
#include <vector>

#include "stages/cluster/register.hpp"
#include "stages/communication/names.hpp"
#include "stages/communication/record_json.hpp"
#include "stages/communication/stored.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::cluster {
namespace {

template <class Value>
using ByGroupAndStep = communication::OrderedMap<std::pair<Symbol, std::int64_t>, Value>;

template <class List>
std::vector<Block<List>> as_blocks(ByGroupAndStep<List>&& lists) {
  std::vector<Block<List>> blocks;
  for (auto& [key, list] : lists) {
    blocks.push_back({key.first, key.second, std::move(list).packed()});
  }
  return blocks;
}

std::vector<OperatorBlock> pack_operators(const Batch<CommunicationOperator>& operators) {
  ByGroupAndStep<OperatorPacking> lists;
  for (const CommunicationOperator& op : operators) {
    if (op.selected) lists[{op.group, op.step}].add(op);
  }
  return as_blocks(std::move(lists));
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
    ByGroupAndStep<OperatorPacking> lists;
    for (const auto& [key, total] : totals_) {
      lists[key].add(communication::field::total, total.json());
    }
    context_.emit(as_blocks(std::move(lists)));
  }

 private:
  Context& context_;
  ByGroupAndStep<communication::OperatorTotal> totals_;
};

class LinkPacker {
 public:
  explicit LinkPacker(Context& /*context*/) {}

  Batch<LinkBlock> pack(const Batch<LinkTransfer>& links) const {
    ByGroupAndStep<LinkPacking> lists;
    for (const LinkTransfer& link : links) {
      if (!link.selected) continue;
      lists[{link.group, link.step}].add({.row = communication::row_name(link),
                                          .is_total = link.pick == Pick::total,
                                          .source = link.source,
                                          .target = link.target,
                                          .transport = link.transport.view(),
                                          .operator_name = link.name.view(),
                                          .size_mb = link.size_mb,
                                          .transit_ms = link.transit_ms});
    }
    return as_blocks(std::move(lists));
  }
};

void add_name(std::string_view name, stored::OperatorList& list) {
  list.mutable_joined_names()->append(name);
  list.add_name_sizes(name.size());
}

}  // namespace

void OperatorPacking::add(const CommunicationOperator& op) {
  communication::pack_figures(op, figures_);
  add(op.name.view(), figures_);
}

void OperatorPacking::add(std::string_view name, std::string_view json) {
  stored::Operator record;
  record.mutable_json()->assign(json);
  add(name, record);
}

void OperatorPacking::add(std::string_view name, const stored::Operator& record) {
  add_name(name, list_);
  record.AppendToString(list_.mutable_records());
  list_.add_sizes(record.GetCachedSize());
}

void OperatorPacking::unpack(std::string_view items, const Visit& visit) {
  stored::OperatorList list;
  communication::parse_stored(items, list);
  for (const std::string& name : list.names()) add_name(name, list);
  communication::require_whole(list.name_sizes_size() == list.sizes_size());

  const auto take = [](std::string_view& left, std::size_t size) {
    communication::require_whole(size <= left.size());
    return std::exchange(left, left.substr(size)).substr(0, size);
  };
  std::string_view names = list.joined_names();
  std::string_view records = items.substr(items.find(list.records()), list.records().size());
  for (int index = 0; index < list.sizes_size(); ++index) {
    visit(take(names, list.name_sizes(index)), take(records, list.sizes(index)));
  }
  communication::require_whole(names.empty() && records.empty());
}

void LinkPacking::add(const PackedLink& link) {
  list_.add_row(index_of(link.row, list_.row()));
  list_.add_transport(index_of(link.transport, list_.transport()));
  list_.add_operator_name(index_of(link.operator_name, list_.operator_name()));
  list_.add_is_total(link.is_total);
  list_.add_source(link.source);
  list_.add_target(link.target);
  list_.add_size_mb(link.size_mb);
  list_.add_transit_ms(link.transit_ms);
}

std::uint32_t LinkPacking::index_of(std::string_view text,
                                    const google::protobuf::RepeatedField<std::uint32_t>& column) {
  if (!column.empty() && list_.texts(static_cast<int>(*column.rbegin())) == text)
    return *column.rbegin();
  if (const auto found = indexes_.find(text); found != indexes_.end()) return found->second;
  const std::uint32_t index = list_.texts_size();
  indexes_.emplace(list_.add_texts()->assign(text), index);
  return index;
}

void LinkPacking::unpack(std::string_view items, stored::LinkList& list) {
  communication::parse_stored(items, list);
  for (const int size :
       {list.transport_size(), list.operator_name_size(), list.is_total_size(), list.source_size(),
        list.target_size(), list.size_mb_size(), list.transit_ms_size()}) {
    communication::require_whole(size == list.row_size());
  }
}

PackedLink LinkPacking::at(const stored::LinkList& list, int index) {
  const auto text = [&list](std::uint32_t number) -> std::string_view {
    communication::require_whole(std::cmp_less(number, list.texts_size()));
    return list.texts(static_cast<int>(number));
  };
  return {.row = text(list.row(index)),
          .is_total = list.is_total(index),
          .source = list.source(index),
          .target = list.target(index),
          .transport = text(list.transport(index)),
          .operator_name = text(list.operator_name(index)),
          .size_mb = list.size_mb(index),
          .transit_ms = list.transit_ms(index)};
}

void register_operator_packer(Registry& registry) {
  registry
      .add<OperatorPacker>("cluster_operator_packer", Scope::capture,
                           "Packs a rank's communication operators, and their totals, for "
                           "cluster_communication_writer.")
      .input("operators", &OperatorPacker::take, "the operators")
      .output<OperatorBlock>("their figures, by group and step");
}

void register_link_packer(Registry& registry) {
  registry
      .add<LinkPacker>("cluster_link_packer", Scope::batch,
                       "Packs a rank's link records for cluster_communication_matrix_writer.")
      .map("picks", &LinkPacker::pack, "the picks and totals, from link_picks")
      .output<LinkBlock>("the records, by group and step");
}

}  // namespace tracemill::cluster
