#include "stages/digest/work_summary.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <tuple>
#include <utility>

#include "stages/digest/step_summary.hpp"
#include "stages/formats/json_document.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/csv_reader.hpp"
#include "tracemill/discovery.hpp"
#include "tracemill/text.hpp"

namespace tracemill::digest {
namespace {

constexpr std::size_t most_listed_shapes = 256;
/// A shorter kernel is often not worth spreading over every core.
constexpr Nanoseconds least_filling_duration = 20'000;

/// The calls of one shape, or of the rest of a type.
struct WorkTotal {
  std::int64_t calls = 0;
  Nanoseconds time = 0;
  Nanoseconds shared = 0;
  FlopsBasis basis = FlopsBasis::none;
  // Each is empty once a call lacks it.
  std::optional<double> flops = 0;
  std::optional<double> executed_flops = 0;
  std::optional<double> bytes = 0;

  void add(const WorkTotal& more) {
    const auto add_known = [](std::optional<double>& sum, std::optional<double> term) {
      sum = sum && term.value_or(0) > 0 ? std::optional(*sum + *term) : std::nullopt;
    };
    basis = std::max(basis, more.basis);
    calls += more.calls;
    time += more.time;
    shared += more.shared;
    add_known(flops, more.flops);
    add_known(executed_flops, more.executed_flops);
    add_known(bytes, more.bytes);
  }
};

void write_total(const WorkShape& shape, const WorkTotal& total, ShapeWork& written) {
  written.set_type(abridged(shape.type));
  written.set_kind(static_cast<std::uint32_t>(shape.kind));
  written.set_arithmetic(static_cast<std::uint32_t>(shape.work.arithmetic));
  written.set_basis(static_cast<std::uint32_t>(total.flops ? total.basis : FlopsBasis::none));
  written.set_speed(static_cast<float>(shape.work.speed));
  written.set_calls(total.calls);
  written.set_total_ns(total.time);
  written.set_shared_ns(total.shared);
  written.set_flops(total.flops.value_or(0));
  written.set_executed_flops(total.executed_flops.value_or(0));
  written.set_bytes(total.bytes.value_or(0));
}

/// 0 if the file does not say.
double stated_megahertz(const InputFile& file) {
  constexpr std::size_t most_bytes = 2 << 20;
  try {
    std::optional<std::string> text = read_whole_text(file, most_bytes);
    if (!text) return 0;
    const JsonDocument document(std::move(*text), file.name);
    const JsonValue device = document.root()["DeviceInfo"].at(0);
    const double cores = real_in(device["ai_core_num"]).value_or(0);
    const double megahertz = real_in(device["aic_frequency"]).value_or(0);
    const bool is_credible = cores >= 1 && cores <= 1024 && megahertz >= 100 && megahertz <= 10'000;
    return is_credible ? cores * megahertz : 0;
  } catch (const InputError&) {
    return 0;  // discovery has reported it
  }
}

}  // namespace

std::string abridged(Symbol text) {
  constexpr std::size_t longest = 160;
  const std::string_view whole = text.view();
  if (whole.size() <= longest) return std::string(whole);
  std::size_t end = longest;
  while (end > 0 && continues_character(whole[end])) --end;
  return std::string(whole.substr(0, end)) + "...";
}

void WorkSummary::add(const Kernel& kernel) {
  // At Level0 a kernel has no type, but is named after one.
  const Symbol type =
      kernel.type.empty() || kernel.type == not_available ? kernel.name : kernel.type;
  const auto [entry, is_new] =
      shape_numbers_.try_emplace({type, kernel.core, kernel.input_shapes, kernel.input_types,
                                  kernel.input_formats, kernel.output_shapes, kernel.output_types},
                                 shapes_.size());
  if (is_new) {
    const KernelWork work = work_by_shapes(kernel, counters_);
    const bool multiplies = work.arithmetic != Arithmetic::none;
    shapes_.push_back({type, kernel.input_shapes, kernel.input_types,
                       multiplies ? KernelKind::matrix : kind_of(kernel), work});
  }
  WorkCall call{kernel.start, kernel.duration, entry->second, kernel.stream_id.value_or(0)};
  if (const WorkShape& shape = shapes_[call.shape]; shape.kind == KernelKind::matrix) {
    call.executed_flops = static_cast<float>(executed_flops(kernel, shape.work.speed, counters_));
    if (kernel.duration >= least_filling_duration) {
      most_megahertz_ = std::max(most_megahertz_, cube_megahertz(kernel, counters_));
    }
  }
  calls_.push_back(call);
}

void WorkSummary::write(const Capture& capture, Digest& digest) {
  if (calls_.empty()) return;
  keep_calls_in_steps(digest);
  if (!std::ranges::is_sorted(calls_, {}, &WorkCall::start)) {
    std::ranges::stable_sort(calls_, {}, &WorkCall::start);
  }
  find_shared_time();
  Work& work = *digest.mutable_work();
  write_chip(capture, work);
  write_shapes(work);
  write_vector_runs(shapes_, calls_, windows_of(digest), work);
}

/// Where nothing places the steps or the kernels in time, they are taken to belong together.
void WorkSummary::keep_calls_in_steps(const Digest& digest) {
  const Intervals windows = windows_of(digest);
  const auto is_outside = [&](const WorkCall& call) {
    return call.start != 0 && !index_holding(windows, call.start);
  };
  if (std::ranges::any_of(windows, &Interval::length)) std::erase_if(calls_, is_outside);
}

void WorkSummary::find_shared_time() {
  Intervals shared;
  Nanoseconds busy_until = 0;
  for (const WorkCall& call : calls_) {
    if (call.start == 0) continue;
    const Nanoseconds end = call.start + call.duration;
    if (call.start < busy_until) shared.push_back({call.start, std::min(end, busy_until)});
    busy_until = std::max(busy_until, end);
  }
  shared = merged(std::move(shared));
  if (shared.empty()) return;
  for (WorkCall& call : calls_) {
    if (call.start == 0 || call.duration <= 0) continue;
    const Nanoseconds time = coverage(shared, {call.start, call.start + call.duration}).total;
    call.shared = static_cast<float>(static_cast<double>(time) / call.duration);
  }
}

void WorkSummary::write_chip(const Capture& capture, Work& work) const {
  for (const char* info_role : {role::device_info, role::host_info}) {
    for (const InputFile* file : capture.files_of(info_role)) {
      if (const double megahertz = stated_megahertz(*file); megahertz > 0) {
        work.mutable_chip()->set_cube_megahertz(megahertz);
        return;
      }
    }
  }
  if (most_megahertz_ == 0) return;
  work.mutable_chip()->set_cube_megahertz(most_megahertz_);
  work.mutable_chip()->set_from_counters(true);
}

void WorkSummary::write_shapes(Work& work) const {
  std::vector<WorkTotal> totals(shapes_.size());
  for (const WorkCall& call : calls_) {
    const KernelWork done = with_executed(shapes_[call.shape].work, call.executed_flops);
    totals[call.shape].add({1, call.duration, call.shared_time(), done.basis, done.flops,
                            call.executed_flops, done.bytes});
  }
  std::vector<std::size_t> order(shapes_.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t shape) { return totals[shape].calls == 0; });
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t shape) { return totals[shape].time; });

  // Dynamic shapes can make every kernel a shape of its own, and the sums must still be whole.
  using Likeness = std::tuple<Symbol, KernelKind, double, bool, bool>;
  std::map<Likeness, std::pair<const WorkShape*, WorkTotal>> rests;
  for (const std::size_t index : order) {
    const WorkShape& shape = shapes_[index];
    const WorkTotal& total = totals[index];
    if (std::cmp_less(work.shapes_size(), most_listed_shapes)) {
      ShapeWork& written = *work.add_shapes();
      write_total(shape, total, written);
      written.set_input_shapes(abridged(shape.input_shapes));
      written.set_input_types(abridged(shape.input_types));
    } else {
      auto& [example, rest] = rests[{shape.type, shape.kind, shape.work.speed,
                                     total.flops.has_value(), total.bytes.has_value()}];
      example = &shape;
      rest.add(total);
    }
  }
  for (const auto& [likeness, rest] : rests) {
    write_total(*rest.first, rest.second, *work.add_shapes());
  }
  std::stable_sort(work.mutable_shapes()->pointer_begin(), work.mutable_shapes()->pointer_end(),
                   [](const auto* a, const auto* b) { return a->total_ns() > b->total_ns(); });
}

}  // namespace tracemill::digest
