#include "engine/base/meter.hpp"

#include <chrono>
#include <utility>

namespace tracemill::engine {
namespace {

using Clock = std::chrono::steady_clock;

thread_local Meter* running = nullptr;
thread_local Clock::time_point running_since;

Meter* switch_to(Meter* next) {
  const Clock::time_point now = Clock::now();
  if (running != nullptr) running->busy_ns += std::chrono::nanoseconds(now - running_since).count();
  running_since = now;
  return std::exchange(running, next);
}

}  // namespace

Meter* Meter::current() noexcept {
  return running;
}

void Meter::count_read(std::size_t bytes) {
  if (running != nullptr) running->bytes_read += bytes;
}

void Meter::count_written(std::size_t bytes) {
  if (running != nullptr) running->bytes_written += bytes;
}

Metering::Metering(Meter& meter) : outer_(switch_to(&meter)) {}
Metering::~Metering() {
  switch_to(outer_);
}

}  // namespace tracemill::engine
