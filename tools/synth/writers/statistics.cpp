#include <algorithm>
#include <limits>
#include <map>

#include "tools/synth/writers/writers.hpp"

namespace tracemill::synth {
namespace {

struct Durations {
  std::int64_t count = 0;
  Nanoseconds total = 0;
  Nanoseconds shortest = std::numeric_limits<Nanoseconds>::max();
  Nanoseconds longest = 0;

  void add(Interval time) {
    ++count;
    total += time.duration();
    shortest = std::min(shortest, time.duration());
    longest = std::max(longest, time.duration());
  }
};

class StatisticsWriter final : public Writer {
 public:
  explicit StatisticsWriter(const Capture& capture) : capture_(capture) {}

  void write(const Step& step) override {
    for (const Execution& execution : step.executions) {
      launches_.add(execution.launch);
      if (const Kernel* kernel = execution.operation->kernel) {
        add(std::string(kernel->type), kernel->core, execution.device);
        if (execution.is_communication()) add(driver_type(*kernel), ai_cpu, execution.exchange);
      }
    }
  }

  void finish() override {
    OutputFile operators(path("op_statistic"));
    operators.write(
        "Device_id,OP Type,Core Type,Count,Total Time(us),Min Time(us),Avg Time(us),Max Time(us),"
        "Ratio(%)\n");
    for (const auto& [type, time] : by_type_) {
      operators.print("{},{},{},{},{},{},{},{},{:.3f}\n", capture_.device(), type.first,
                      type.second, time.count, Microseconds{time.total},
                      Microseconds{time.shortest}, Microseconds{time.total / time.count},
                      Microseconds{time.longest}, 100.0 * time.total / kernels_.total);
    }
    operators.close();
    write_file(path("api_statistic"),
               fmt::format("Device_id,Level,API Name,Time(us),Count\nhost,node,launch,{},{}\n",
                           Microseconds{launches_.total}, launches_.count));
  }

 private:
  void add(const std::string& type, std::string_view core, Interval time) {
    by_type_[{type, core}].add(time);
    kernels_.add(time);
  }

  std::string path(const std::string& table) const {
    return capture_.options().analysed ? capture_.analysed_path(table + ".csv")
                                       : capture_.export_path(table);
  }

  const Capture& capture_;
  std::map<std::pair<std::string, std::string_view>, Durations> by_type_;
  Durations kernels_;
  Durations launches_;
};

}  // namespace

std::unique_ptr<Writer> open_statistics(const Capture& capture) {
  return std::make_unique<StatisticsWriter>(capture);
}

}  // namespace tracemill::synth
