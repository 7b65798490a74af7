// communication_analyzer.db, which holds what msprof's two communication files do.
#include <string>
#include <string_view>

#include "tools/synth/writers/communication_record.hpp"
#include "tools/synth/writers/database_file.hpp"
#include "tools/synth/writers/writers.hpp"

namespace tracemill::synth {
namespace {

class DatabaseAnalysisWriter final : public Writer {
 public:
  explicit DatabaseAnalysisWriter(const Capture& capture)
      : capture_(capture), file_(capture.analysed_path("communication_analyzer.db")) {}

  void write(const Step& step) override {
    for (const Execution& execution : step.executions) {
      if (execution.is_communication()) write_operator(execution);
    }
  }

  void finish() override { file_.close(); }

 private:
  static double megabytes(const Traffic& traffic) {
    return static_cast<double>(traffic.bytes) / megabyte;
  }

  void write_operator(const Execution& execution) {
    const OperatorRecord record(capture_, execution);
    const std::string hash = std::to_string(execution.group->hash);
    const std::string_view name = record.name();
    const std::string_view group = hash;
    const double start =
        static_cast<double>(capture_.epoch_time(execution.exchange.start)) / microsecond;
    const double wait = to_milliseconds(record.wait());
    times_.add(name, group, start, to_milliseconds(record.elapsed()),
               to_milliseconds(record.transit()), wait, wait,
               to_milliseconds(record.elapsed() - record.transit() - record.wait()));
    for (const LinkRecord& link : record.links()) {
      const std::string_view ends = link.link;
      const std::size_t dash = ends.find('-');
      links_.add(name, group, ends.substr(0, dash), ends.substr(dash + 1), link.transport,
                 megabytes(link.traffic), to_milliseconds(link.traffic.time),
                 link.traffic.gigabytes_per_second());
    }
    for (const std::string_view transport : {"RDMA", "HCCS", "SDMA"}) {
      // SDMA repeats the traffic inside a host.
      const auto [whole, by_size] = record.traffic_over(transport == "SDMA" ? "HCCS" : transport);
      const auto add = [&, &total = whole](double size, std::int64_t count, Nanoseconds time) {
        traffic_.add(name, group, transport, megabytes(total), to_milliseconds(total.time),
                     total.gigabytes_per_second(), size, count, to_milliseconds(time));
      };
      if (transport == "SDMA") {
        if (whole.bytes > 0) add(0, 0, 0);
        continue;
      }
      for (const auto& [size, packets] : by_size) {
        add(static_cast<double>(size) / megabyte, packets.bytes / size, packets.time);
      }
    }
  }

  const Capture& capture_;
  DatabaseFile file_;
  DatabaseTable& times_ = file_.table(
      "CommAnalyzerTime",
      "hccl_op_name TEXT, group_name TEXT, start_timestamp NUMERIC, elapse_time NUMERIC, "
      "transit_time NUMERIC, wait_time NUMERIC, synchronization_time NUMERIC, idle_time NUMERIC");
  DatabaseTable& traffic_ =
      file_.table("CommAnalyzerBandwidth",
                  "hccl_op_name TEXT, group_name TEXT, transport_type TEXT, transit_size NUMERIC, "
                  "transit_time NUMERIC, bandwidth NUMERIC, package_size NUMERIC, count NUMERIC, "
                  "total_duration NUMERIC");
  DatabaseTable& links_ = file_.table(
      "CommAnalyzerMatrix",
      "hccl_op_name TEXT, group_name TEXT, src_rank TEXT, dst_rank TEXT, transport_type TEXT, "
      "transit_size NUMERIC, transit_time NUMERIC, bandwidth NUMERIC");
};

}  // namespace

std::unique_ptr<Writer> open_database_analysis(const Capture& capture) {
  return std::make_unique<DatabaseAnalysisWriter>(capture);
}

}  // namespace tracemill::synth
