#include "stages/tasks/traffic.hpp"

#include <algorithm>
#include <string>

#include <fmt/core.h>

namespace tracemill::tasks {
namespace {

/// As Python prints a float, since readers of the files match sizes by their text.
std::string packet_key(double size_mb) {
  std::string key = fmt::format("{}", size_mb);
  if (key.find_first_of(".e") == std::string::npos) key += ".0";
  return key;
}

}  // namespace

TrafficLines::TrafficLines(Interner& intern) : intern_(&intern) {
  constexpr std::size_t usual_lines = 7;
  lines_.reserve(usual_lines);
  for (const std::string_view transport : {"RDMA", "HCCS", "PCIE", "SDMA", "SIO"}) {
    lines_.push_back({.transport = intern(transport)});
  }
}

std::vector<Traffic>::iterator TrafficLines::whole(std::string_view transport) {
  const auto found = std::ranges::find_if(
      lines_, [transport](const Traffic& line) { return line.transport == transport; });
  return found != lines_.end() ? found : lines_.insert(found, {.transport = (*intern_)(transport)});
}

void TrafficLines::add_whole(std::string_view transport, double size_mb, double time_ms) {
  Traffic& line = *whole(transport);
  line.amount += size_mb;
  line.transit_ms += time_ms;
}

void TrafficLines::set_whole(std::string_view transport, double size_mb, double time_ms) {
  Traffic& line = *whole(transport);
  line.amount = size_mb;
  line.transit_ms = time_ms;
}

void TrafficLines::add_packets(std::string_view transport, double packet_mb, double count,
                               double time_ms) {
  const Symbol key = (*intern_)(packet_key(packet_mb));
  auto line = whole(transport);
  const Symbol name = line->transport;
  while (line != lines_.end() && line->transport == name && line->packet_size != key) ++line;
  if (line == lines_.end() || line->transport != name) line = lines_.insert(line, {name, key});
  line->amount += count;
  line->transit_ms += time_ms;
}

}  // namespace tracemill::tasks
