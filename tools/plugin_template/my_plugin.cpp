// A tracemill stage to start from: the device time of each kind of core.
#include <map>

#include "tracemill/ascend/kernels.hpp"
#include "tracemill/plugin.hpp"

namespace {

using namespace tracemill;

// What the stage emits. Generic stages such as filter and csv see the columns named here.
struct CoreTime {
  Symbol core;
  std::int64_t kernels = 0;
  Nanoseconds total = 0;

  static RecordType describe() {
    return Describe<CoreTime>("my_plugin_row")
        .column("core", &CoreTime::core)
        .column("kernels", &CoreTime::kernels)
        .time("total_us", &CoreTime::total);
  }
};

// One is made for each capture.
class CoreTimes {
 public:
  explicit CoreTimes(Context& context) : context_(context) {}

  void take(const Batch<Kernel>& kernels) {
    for (const Kernel& kernel : kernels) {
      CoreTime& time = times_[kernel.core];
      time.core = kernel.core;
      time.kernels += 1;
      time.total += kernel.duration;
    }
  }

  void finish() {
    std::vector<CoreTime> rows;
    rows.reserve(times_.size());
    for (const auto& [core, time] : times_) rows.push_back(time);
    context_.emit(std::move(rows));
  }

 private:
  Context& context_;
  std::map<Symbol, CoreTime> times_;
};

void register_stages(Registry& registry) {
  registry.add<CoreTimes>("my_plugin", Scope::capture, "Adds up kernel time by kind of core.")
      .input("kernels", &CoreTimes::take, "the kernels to add up")
      .output<CoreTime>("a row for each kind of core");
}

}  // namespace

TRACEMILL_PLUGIN(register_stages)
