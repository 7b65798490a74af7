#include "tools/synth/writers/communication_record.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace tracemill::synth {
namespace {

constexpr double local_bytes_per_nanosecond = 520;

double rounded_quotient(std::int64_t dividend, std::int64_t divisor) {
  constexpr double four_places = 1e4;
  if (divisor == 0) return 0;
  return std::round(four_places * dividend / divisor) / four_places;
}

double to_megabytes(std::int64_t bytes) {
  return static_cast<double>(bytes) / megabyte;
}

double large_packet_ratio(std::string_view transport,
                          const std::map<std::int64_t, Traffic>& by_size) {
  const double least_megabytes = transport == "RDMA" ? 0.5 : 32;
  std::int64_t large = 0;
  std::int64_t all = 0;
  for (const auto& [size, traffic] : by_size) {
    all += traffic.bytes / size;
    if (to_megabytes(size) > least_megabytes) large += traffic.bytes / size;
  }
  return rounded_quotient(large, all);
}

void print_traffic(OutputFile& file, const Traffic& traffic) {
  file.print(R"-("Transit Size(MB)": {}, "Transit Time(ms)": {}, "Bandwidth(GB/s)": {})-",
             to_megabytes(traffic.bytes), to_milliseconds(traffic.time),
             traffic.gigabytes_per_second());
}

}  // namespace

Nanoseconds local_copy_time(const Capture& capture, const Execution& collective) {
  return microsecond + capture.decoration(collective.serial, microsecond) +
         scaled(collective.operation->bytes, 1 / local_bytes_per_nanosecond);
}

double Traffic::gigabytes_per_second() const {
  return rounded_quotient(bytes, time);
}

void Traffic::add(const Traffic& other) {
  bytes += other.bytes;
  time += other.time;
}

void LinkRecord::print(OutputFile& file, std::string_view operator_name) const {
  file.print(R"("{}": {{"Transport Type": "{}", )", link, transport);
  print_traffic(file, traffic);
  if (!operator_name.empty()) file.print(R"(, "Op Name": "{}")", operator_name);
  file.write("}");
}

OperatorRecord::OperatorRecord(const Capture& capture, const Execution& collective)
    : name_(communication_name(collective)),
      key_(fmt::format("{}@{}", name_, collective.group->hash)),
      start_(capture.epoch_time(collective.exchange.start)),
      elapsed_(collective.exchange.duration()),
      wait_(collective.last_arrival - collective.exchange.start) {
  const Group& group = *collective.group;
  const Operation& operation = *collective.operation;
  const int position = group.position_of(capture.rank());
  const Nanoseconds copy = local_copy_time(capture, collective);
  links_.push_back({fmt::format("{0}-{0}", position), "LOCAL", {operation.bytes, copy}});
  for (const Transfer& sent : collective.transfers) {
    links_.push_back({fmt::format("{}-{}", position, group.position_of(sent.destination)),
                      sent.rdma ? "RDMA" : "HCCS",
                      {sent.bytes, sent.duration}});
    transit_ = std::max(transit_, sent.duration);
  }
}

void OperatorRecord::add(const OperatorRecord& other) {
  elapsed_ += other.elapsed_;
  transit_ += other.transit_;
  wait_ += other.wait_;
  links_.insert(links_.end(), other.links_.begin(), other.links_.end());
}

void OperatorRecord::print(OutputFile& file) const {
  file.print(R"("{}": {{"Communication Time Info": {{)", key_);
  if (start_) {
    // Through a double, as in msprof, which leaves a quarter of a microsecond of precision.
    const std::int64_t whole = *start_ / microsecond;
    file.print(
        R"-("Start Timestamp(us)": {}, )-",
        static_cast<double>(whole) + static_cast<double>(*start_ % microsecond) / microsecond);
  }
  file.print(R"-("Elapse Time(ms)": {0}, "Transit Time(ms)": {1}, "Wait Time(ms)": {2}, )-"
             R"-("Synchronization Time(ms)": {2}, "Idle Time(ms)": {3}, "Wait Time Ratio": {4}, )-"
             R"-("Synchronization Time Ratio": {4}}}, "Communication Bandwidth Info": {{)-",
             to_milliseconds(elapsed_), to_milliseconds(transit_), to_milliseconds(wait_),
             to_milliseconds(elapsed_ - transit_ - wait_),
             rounded_quotient(wait_, wait_ + transit_));
  Separator separator;
  for (const std::string_view name : {"RDMA", "HCCS", "PCIE", "SDMA"}) {
    file.print(R"({}"{}": )", separator(), name);
    // SDMA repeats the traffic inside a host.
    print_transport(file, name == "SDMA" ? "HCCS" : name, name != "SDMA");
  }
  file.write("}}");
}

std::pair<Traffic, std::map<std::int64_t, Traffic>> OperatorRecord::traffic_over(
    std::string_view transport) const {
  Traffic total;
  std::map<std::int64_t, Traffic> by_size;
  for (const LinkRecord& link : links_) {
    if (link.transport != transport) continue;
    total.add(link.traffic);
    by_size[link.traffic.bytes].add(link.traffic);
  }
  return {total, std::move(by_size)};
}

void OperatorRecord::print_transport(OutputFile& file, std::string_view transport,
                                     bool with_sizes) const {
  auto [total, by_size] = traffic_over(transport);
  if (!with_sizes) by_size.clear();
  file.write("{");
  print_traffic(file, total);
  if (start_) file.print(R"(, "Large Packet Ratio": {})", large_packet_ratio(transport, by_size));
  file.write(R"(, "Size Distribution": {)");
  Separator separator;
  for (const auto& [size, traffic] : by_size) {
    file.print(R"({}"{}": [{}, {}])", separator(), to_megabytes(size), traffic.bytes / size,
               to_milliseconds(traffic.time));
  }
  file.write("}}");
}

CommunicationFiles::CommunicationFiles(const std::string& folder)
    : operators(folder + "communication.json"), matrix(folder + "communication_matrix.json") {
  write_to_both("{");
}

void CommunicationFiles::write_to_both(std::string_view text) {
  operators.write(text);
  matrix.write(text);
}

void CommunicationFiles::close() {
  write_to_both("}");
  operators.close();
  matrix.close();
}

}  // namespace tracemill::synth
