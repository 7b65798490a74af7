#include "tools/synth/writers/capture.hpp"

#include <algorithm>

#include "tools/synth/calendar.hpp"

namespace tracemill::synth {

Capture::Capture(const Job& job, int rank, DatabaseFile* database)
    : job_(job),
      rank_(rank),
      database_(database),
      epoch_(job.options().start_time + job.clock_offset(rank)),
      started_(compact_utc(job.options().start_time)) {}

std::string Capture::name() const {
  return fmt::format("{}_{}_{}000{}", job_.layout().host_name(rank_), process(), started_,
                     suffixes.at(static_cast<std::size_t>(options().framework)));
}

std::string Capture::path(std::string_view file) const {
  return fmt::format("{}/{}/{}", options().out, name(), file);
}

std::string Capture::framework_path(std::string_view file) const {
  return path(fmt::format("FRAMEWORK/{}", file));
}

std::string Capture::framework_path(std::string_view stem, std::string_view extension) const {
  return framework_path(fmt::format("{}_{}.{}", stem, rank_, extension));
}

std::string Capture::msprof_path(std::string_view file) const {
  return path(fmt::format("PROF_000001_{}000_SIMULATEDCAPTURE/{}", started_, file));
}

std::string Capture::export_path(std::string_view stem, std::string_view extension) const {
  return msprof_path(fmt::format("mindstudio_profiler_output/{}_{}.{}", stem, started_, extension));
}

std::string Capture::analysed_path(std::string_view file) const {
  return path(fmt::format("ASCEND_PROFILER_OUTPUT/{}", file));
}

std::string Capture::database_path() const {
  if (options().one_process) return msprof_path(fmt::format("msprof_{}.db", started_));
  return analysed_path(
      fmt::format("ascend_{}_profiler_{}.db", is_torch() ? "pytorch" : "mindspore", rank_));
}

int Capture::database_process() const {
  return process_of(options().one_process ? rank_ - device() : rank_);
}

std::int64_t Capture::connection_of(const Execution& execution) const {
  if (!options().one_process) return execution.serial;
  return execution.serial * options().ranks_per_host + device();
}

std::int64_t Capture::ticks(Nanoseconds time) const {
  constexpr Nanoseconds first_uptime = 7000 * second;
  constexpr Nanoseconds boot_interval = 13 * second;
  return (first_uptime + job_.layout().host_of(rank_) * boot_interval + time) / tick;
}

int Capture::process_of(int rank) {
  constexpr int first_process = 41000;
  constexpr int threads_per_process = 7;
  return first_process + threads_per_process * rank;
}

int Capture::decoration(std::int64_t key, int limit) const {
  return static_cast<int>(job_.noise().bits(Draw::decoration, rank_, key) % limit);
}

std::string Capture::shapes(const std::string& pattern, const Execution& execution) const {
  return fill_shapes(pattern, execution.work.tokens, options().batch);
}

LaunchCalls calls_of(const Execution& execution) {
  const auto [start, end] = execution.launch;
  const Nanoseconds eighth = (end - start) / 8;
  // The task leaves as the innermost call ends, and the calls around it return at once.
  const Nanoseconds returning = std::min(eighth, 5 * microsecond);
  return {{start + eighth, end - returning}, {start + 3 * eighth, end - 2 * returning}};
}

std::string for_each_input(const Kernel& kernel, std::string_view text) {
  std::string cell(text);
  for (auto left = std::ranges::count(kernel.input_shapes, ';'); left > 0; --left) {
    cell.append(";").append(text);
  }
  return cell;
}

std::string communication_name(const Execution& execution) {
  const Operation& operation = *execution.operation;
  return fmt::format("{}_{:03}_{}_1",
                     execution.is_kernel() ? driver_type(*operation.kernel)
                                           : fmt::format("hcom_{}_", operation.collective->name),
                     execution.group->hash % 1000, execution.sequence);
}

std::string driver_type(const Kernel& fused) {
  return fmt::format("{}Aicpu", fused.type);
}

std::string device_name(const Execution& execution) {
  return execution.is_kernel() ? execution.operation->device_name : communication_name(execution);
}

}  // namespace tracemill::synth
