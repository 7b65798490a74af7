#include <array>

#include "tracemill/ascend/communication.hpp"

namespace tracemill {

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
      .column("size_mb", &Self::size_mb, "carried by its busiest transport");
}

std::string_view to_string(Pick pick) {
  constexpr std::array names = {"single",  "top1",    "middle", "bottom1",
                                "bottom2", "bottom3", "total"};
  return names.at(static_cast<std::size_t>(pick));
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
      .column("bandwidth_gb_s", &Self::bandwidth_gb_s);
}

}  // namespace tracemill
