#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <string>

#include "stages/communication/stored.hpp"
#include "tracemill/ascend/hccl.hpp"

namespace tracemill {
namespace communication {

void require_whole(bool is_whole) {
  if (!is_whole) {
    throw std::runtime_error("stored communication records are damaged; run again with --force");
  }
}

namespace {

void store_times(const CommunicationOperator& op, stored::Operator& message) {
  message.set_start_ns(op.start);
  message.set_elapse_ms(op.elapse_ms);
  message.set_transit_ms(op.transit_ms);
  message.set_wait_ms(op.wait_ms);
  message.set_synchronization_ms(op.synchronization_ms);
  message.set_idle_ms(op.idle_ms);
}

void store_traffic(const CommunicationOperator& op, stored::Operator& message) {
  for (const Traffic& line : op.traffic) {
    stored::Operator::Traffic& kept = *message.add_traffic();
    kept.mutable_transport()->assign(line.transport.view());
    if (!line.packet_size.empty()) kept.mutable_packet_size()->assign(line.packet_size.view());
    kept.set_amount(line.amount);
    kept.set_transit_ms(line.transit_ms);
  }
}

void unpack_traffic(const stored::Operator& message, Interner& intern,
                    std::vector<Traffic>& lines) {
  require_whole(message.label_sizes_size() == message.amounts_size() &&
                message.amounts_size() % 2 == 0);
  std::string_view labels = message.labels();
  // Records that follow one another mostly have the same labels.
  const auto take = [&](int entry, Symbol& label, double& amount) {
    require_whole(message.label_sizes(entry) <= labels.size());
    const std::string_view text = labels.substr(0, message.label_sizes(entry));
    labels.remove_prefix(text.size());
    if (label != text) label = intern(text);
    amount = message.amounts(entry);
  };
  lines.resize(message.amounts_size() / 2);
  int entry = 0;
  for (Traffic& line : lines) {
    take(entry++, line.transport, line.amount);
    take(entry++, line.packet_size, line.transit_ms);
  }
}

template <class Record, class Message>
void store_shared_fields(const Record& record, Message& message) {
  message.mutable_name()->assign(record.name.view());
  message.mutable_type()->assign(record.type.view());
  message.mutable_group()->assign(record.group.view());
  message.set_step(record.step);
  message.set_point_to_point(record.point_to_point);
  message.set_selected(record.selected);
  message.set_size_mb(record.size_mb);
}

template <class Record, class Message>
Record load_shared_fields(std::string_view bytes, Message& message, Interner& intern) {
  parse_stored(bytes, message);
  return {.name = intern(message.name()),
          .type = intern(message.type()),
          .group = intern(message.group()),
          .step = message.step(),
          .point_to_point = message.point_to_point(),
          .selected = message.selected(),
          .size_mb = message.size_mb()};
}

std::string encode_operator(const CommunicationOperator& op) {
  stored::Operator message;
  store_shared_fields(op, message);
  store_times(op, message);
  store_traffic(op, message);
  message.set_sequence(op.sequence);
  message.set_duration_ns(op.duration);
  return message.SerializeAsString();
}

CommunicationOperator decode_operator(std::string_view bytes, Interner& intern) {
  stored::Operator message;
  auto op = load_shared_fields<CommunicationOperator>(bytes, message, intern);
  load_figures(message, intern, op);
  op.sequence = message.sequence();
  op.duration = message.duration_ns();
  return op;
}

std::string encode_link(const LinkTransfer& link) {
  stored::Link message;
  store_shared_fields(link, message);
  message.set_pick(static_cast<std::uint32_t>(link.pick));
  message.set_source(link.source);
  message.set_target(link.target);
  message.mutable_transport()->assign(link.transport.view());
  message.set_transit_ms(link.transit_ms);
  message.set_bandwidth_gb_s(link.bandwidth_gb_s);
  return message.SerializeAsString();
}

LinkTransfer decode_link(std::string_view bytes, Interner& intern) {
  stored::Link message;
  auto link = load_shared_fields<LinkTransfer>(bytes, message, intern);
  require_whole(message.pick() <= static_cast<std::uint32_t>(Pick::total));
  link.pick = static_cast<Pick>(message.pick());
  link.source = message.source();
  link.target = message.target();
  link.transport = intern(message.transport());
  link.transit_ms = message.transit_ms();
  link.bandwidth_gb_s = message.bandwidth_gb_s();
  return link;
}

}  // namespace

void pack_figures(const CommunicationOperator& op, stored::Operator& message) {
  store_times(op, message);
  message.clear_labels();
  message.clear_label_sizes();
  message.clear_amounts();
  std::string& labels = *message.mutable_labels();
  const auto put = [&](Symbol label, double amount) {
    if (!label.empty()) labels += label.view();
    message.add_label_sizes(label.view().size());
    message.add_amounts(amount);
  };
  for (const Traffic& line : op.traffic) {
    put(line.transport, line.amount);
    put(line.packet_size, line.transit_ms);
  }
}

void load_figures(const stored::Operator& message, Interner& intern, CommunicationOperator& op) {
  op.start = message.start_ns();
  op.elapse_ms = message.elapse_ms();
  op.transit_ms = message.transit_ms();
  op.wait_ms = message.wait_ms();
  op.synchronization_ms = message.synchronization_ms();
  op.idle_ms = message.idle_ms();
  unpack_traffic(message, intern, op.traffic);
  for (const stored::Operator::Traffic& kept : message.traffic()) {
    op.traffic.push_back(
        {intern(kept.transport()), intern(kept.packet_size()), kept.amount(), kept.transit_ms()});
  }
}

}  // namespace communication

CommunicationOperator CommunicationOperator::named(std::string_view name, std::string_view group,
                                                   Interner& intern) {
  return {.name = intern(name),
          .type = intern(hccl::type_of(name)),
          .group = intern(group),
          .sequence = hccl::numbers_in(name).sequence,
          .step = unknown_step,
          .point_to_point = hccl::is_point_to_point(name)};
}

void CommunicationOperator::derive_totals() {
  constexpr double nanoseconds_per_millisecond = 1e6;
  duration = std::llround(elapse_ms * nanoseconds_per_millisecond);
  size_mb = 0;
  for (const Traffic& line : traffic) {
    if (line.packet_size.empty()) size_mb = std::max(size_mb, line.amount);
  }
}

RecordType CommunicationOperator::describe() {
  using Self = CommunicationOperator;
  return Describe<Self>("communication_operator")
      .column("name", &Self::name)
      .column("type", &Self::type, "allreduce, send, ...")
      .column("group", &Self::group, "the group's hash")
      .column("sequence", &Self::sequence, "its number within the group, or -1")
      .column("step", &Self::step)
      .column("point_to_point", &Self::point_to_point, "0 for a collective")
      .column("selected", &Self::selected, "0 if the option `steps` leaves it out")
      .time("start_us", &Self::start)
      .time("duration_us", &Self::duration)
      .column("elapse_ms", &Self::elapse_ms)
      .column("transit_ms", &Self::transit_ms)
      .column("wait_ms", &Self::wait_ms)
      .column("synchronization_ms", &Self::synchronization_ms)
      .column("idle_ms", &Self::idle_ms)
      .column("size_mb", &Self::size_mb, "carried by its busiest transport")
      .codec(communication::encode_operator, communication::decode_operator);
}

std::string_view to_string(Pick pick) {
  constexpr std::array names = {"single",  "top1",    "middle", "bottom1",
                                "bottom2", "bottom3", "total"};
  return names.at(static_cast<std::size_t>(pick));
}

LinkTransfer LinkTransfer::in_row(std::string_view row, std::string_view group, Interner& intern) {
  LinkTransfer link{
      .group = intern(group), .step = unknown_step, .point_to_point = hccl::is_point_to_point(row)};
  if (const std::size_t dash = row.rfind('-'); dash != std::string_view::npos) {
    for (const Pick pick :
         {Pick::top1, Pick::middle, Pick::bottom1, Pick::bottom2, Pick::bottom3, Pick::total}) {
      if (row.substr(dash + 1) != to_string(pick)) continue;
      link.type = intern(row.substr(0, dash));
      link.pick = pick;
      return link;
    }
  }
  link.name = intern(row);
  link.type = intern(hccl::type_of(row));
  return link;
}

RecordType LinkTransfer::describe() {
  using Self = LinkTransfer;
  return Describe<Self>("link_transfer")
      .column("name", &Self::name, "the operator's; empty in a total")
      .column("type", &Self::type, "allreduce, send, ...")
      .column("group", &Self::group, "the group's hash")
      .column("step", &Self::step)
      .computed(
          "pick", ValueKind::text,
          [](const Self& link) { return Value::of_view(to_string(link.pick)); },
          "single for one operator; else top1, middle, bottom1 to bottom3, or total")
      .column("point_to_point", &Self::point_to_point, "0 for a collective")
      .column("selected", &Self::selected, "0 if the option `steps` leaves it out")
      .column("source", &Self::source, "a number within the group")
      .column("target", &Self::target, "a number within the group")
      .column("transport", &Self::transport)
      .column("size_mb", &Self::size_mb)
      .column("transit_ms", &Self::transit_ms)
      .column("bandwidth_gb_s", &Self::bandwidth_gb_s)
      .codec(communication::encode_link, communication::decode_link);
}

}  // namespace tracemill
