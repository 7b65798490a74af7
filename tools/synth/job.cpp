#include "tools/synth/job.hpp"

#include <algorithm>

#include "tools/synth/chip_model.hpp"

namespace tracemill::synth {
namespace {

// From call to call, as standard deviations.
constexpr double kernel_noise = 0.02;
constexpr double host_noise = 0.05;
constexpr double link_noise = 0.01;
constexpr double gap_noise = 0.01;

// Steady differences, as limits.
constexpr double device_spread = 0.004;
constexpr double host_spread = 0.1;
constexpr double link_spread = 0.01;

// Now and then a kernel loses memory bandwidth to something else.
constexpr double interference_probability = 0.005;
constexpr double interference_excess = 0.12;

constexpr double collection_spread = 0.2;
constexpr double longest_pause = 50;  // Over the shortest.

constexpr Nanoseconds usual_fetch = 120 * microsecond;
constexpr Nanoseconds graph_launch = 14 * microsecond;
constexpr Nanoseconds eager_launch = 36 * microsecond;

struct Fabric {
  double bytes_per_nanosecond;
  Nanoseconds latency;
};
constexpr Fabric hccs{19.5, 3 * microsecond};
constexpr Fabric rdma{11.5, 12 * microsecond};

std::int64_t bytes_per_link(const Operation& operation, const Group& group) {
  if (operation.collective->point_to_point()) return operation.bytes;
  // In a mesh each share takes its own link; in a ring all but one's own pass through the same.
  const std::int64_t shares = group.mesh ? 1 : group.size() - 1;
  const std::int64_t share = (operation.bytes + group.size() - 1) / group.size();
  return operation.collective->passes * shares * share;
}

}  // namespace

Job::Job(const Options& options, const Layout& layout, std::vector<Fault> faults)
    : options_(options),
      layout_(layout),
      faults_(std::move(faults)),
      noise_(options.seed, options.noise),
      model_(build_model(options)),
      workload_(options, layout, faults_) {
  const std::vector<Schedule> schedules = build_schedules(options);
  programs_.reserve(schedules.size());
  for (int stage = 0; stage < layout.stages(); ++stage) {
    programs_.push_back(
        build_program(options, model_, schedules[stage], stage, workload_.stage_load(stage)));
  }
  if (options.inference) {
    decode_model_ = build_decode_model(options);
    decode_program_ = build_program(options, decode_model_, schedules[0], 0, 1);
  }
}

bool Job::decodes(int step) const {
  return options_.inference && (options_.prefill_every == 0 || step % options_.prefill_every != 0);
}

const Program& Job::program(int rank, int step) const {
  return decodes(step) ? decode_program_ : programs_[layout_.stage_of(rank)];
}

Nanoseconds Job::clock_offset(int rank) const {
  const int host = layout_.host_of(rank);
  if (host == 0) return 0;
  const double share = host == layout_.hosts() - 1 ? 1 : 2 * noise_.fraction(Draw::clock, host) - 1;
  // The clock files state whole microseconds.
  return scaled(second / microsecond, options_.clock_skew_seconds * share) * microsecond;
}

double Job::clock_drift(int rank) const {
  const int host = layout_.host_of(rank);
  if (host == 0) return 0;
  const double share = host == layout_.hosts() - 1 ? 1 : noise_.fraction(Draw::drift, host);
  return options_.clock_drift_ppm * 1e-6 * share;
}

bool Job::starved(int rank) const {
  return delay(FaultKind::data_wait, rank) > 0;
}

Nanoseconds Job::fetch_time(int rank, int step) const {
  return scaled(usual_fetch + delay(FaultKind::data_wait, rank),
                noise_.normal(host_noise, Draw::fetch, rank, step));
}

std::optional<Pause> Job::pause(const Fault& fault, int rank, int step) const {
  const std::size_t operations = program(rank, step).size();
  if (fault.delay == 0) return std::nullopt;
  if (fault.kind == FaultKind::stall && fault.strikes(rank) &&
      std::ranges::binary_search(fault.steps, options_.first_step + step)) {
    return Pause{operations / 3, fault.delay, Hindrance::unrecorded};
  }
  enum Question { whether, where, how_long };
  const auto draw = [&](Question question) {
    return noise_.fraction(Draw::pause, fault.kind, rank, step, question);
  };
  if (draw(whether) >= fault.chance) return std::nullopt;
  const bool collection = fault.kind == FaultKind::gc;
  // Pareto's distribution: one pause in ten is over ten times the shortest.
  const double length = collection ? 1 + collection_spread * (2 * draw(how_long) - 1)
                                   : 1 / std::max(draw(how_long), 1 / longest_pause);
  return Pause{static_cast<std::size_t>(draw(where) * static_cast<double>(operations)),
               scaled(fault.delay, length),
               collection ? Hindrance::collection : Hindrance::unrecorded};
}

std::vector<Pause> Job::pauses(int rank, int step) const {
  std::vector<Pause> all;
  for (const Fault& fault : faults_) {
    if (const auto found = pause(fault, rank, step)) all.push_back(*found);
  }
  const Plant* gaps = options_.planted(PlantKind::host_gaps);
  if (gaps == nullptr || gaps->remedied) return all;
  const Nanoseconds time = scaled(gaps->time, noise_.normal(gap_noise, Draw::gap, rank, step));
  if (gaps->hindrance != Hindrance::synchronization) {
    all.push_back({0, time, gaps->hindrance});
    return all;
  }
  const Program& operations = program(rank, step);
  for (std::size_t index = 0; index < operations.size(); ++index) {
    const Operation& next = operations[index];
    if (next.phase == Phase::forward && next.kernel != nullptr &&
        next.kernel->core == mixed_cube_core) {
      all.push_back({index, time / options_.layers / options_.microbatches, gaps->hindrance});
    }
  }
  return all;
}

double Job::throttling(int rank, int step) const {
  double factor = 1;
  for (const Fault& fault : faults_) {
    if (fault.kind == FaultKind::throttle && fault.strikes(rank) &&
        std::ranges::binary_search(fault.steps, options_.first_step + step)) {
      factor *= fault.factor;
    }
  }
  return factor;
}

Nanoseconds Job::launch_time(int rank, int step, const Operation& operation) const {
  const Nanoseconds usual = scaled(options_.eager ? eager_launch : graph_launch,
                                   noise_.uniform(host_spread, Draw::host_speed, rank));
  return scaled(usual + delay(FaultKind::host_bound, rank),
                noise_.normal(host_noise, Draw::launch, rank, step, operation.key));
}

Nanoseconds Job::kernel_time(int rank, int step, const Execution& execution) const {
  const Operation& operation = *execution.operation;
  double factor = noise_.uniform(device_spread, Draw::device_speed, rank) *
                  noise_.normal(kernel_noise, Draw::kernel, rank, step, operation.key) *
                  noise_.spike(interference_probability, interference_excess, Draw::interference,
                               rank, step, operation.key);
  for (const Fault& fault : faults_) {
    if (fault.kind == FaultKind::slow_compute && fault.strikes(rank) &&
        (fault.operator_type.empty() || fault.operator_type == operation.kernel->type)) {
      factor *= fault.factor;
    }
  }
  if (operation.kernel->core != ai_cpu) factor *= throttling(rank, step);
  return std::max(scaled(operation.duration, factor * execution.work.factor), microsecond);
}

std::vector<Transfer> Job::transfers(int rank, const Operation& operation, const Seat& seat) const {
  const Group& group = *seat.group;
  const std::int64_t bytes = bytes_per_link(operation, group);
  const Nanoseconds start_up = options_.chip == nullptr ? 0 : collective_start_up;
  std::vector<Transfer> transfers;
  for (const int neighbour : group.neighbours(rank)) {
    const bool remote = layout_.host_of(rank) != layout_.host_of(neighbour);
    const Fabric& fabric = remote ? rdma : hccs;
    // Keyed by the pair, so that a send and its receive agree.
    const auto [low, high] = std::minmax(rank, neighbour);
    double slowness = noise_.uniform(link_spread, Draw::link_speed, low, high) *
                      noise_.normal(link_noise, Draw::link, group.index, seat.sequence, low, high);
    for (const Fault& fault : faults_) {
      if (fault.kind == FaultKind::slow_link && fault.strikes(low) && fault.strikes(high)) {
        slowness *= fault.factor;
      }
    }
    transfers.push_back(
        {neighbour, remote, bytes,
         start_up + fabric.latency + scaled(bytes, slowness / fabric.bytes_per_nanosecond)});
  }
  return transfers;
}

Nanoseconds Job::delay(FaultKind kind, int rank) const {
  Nanoseconds total = 0;
  for (const Fault& fault : faults_) {
    if (fault.kind == kind && fault.strikes(rank)) total += fault.delay;
  }
  return total;
}

}  // namespace tracemill::synth
