#include "stages/perfetto/layout.hpp"

#include <queue>

#include <fmt/core.h>

#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::perfetto {
namespace {

constexpr ProblemKind layer_absent{"perfetto_layer_absent", Severity::note};

/// Perfetto drops slices that nest 255 deep.
constexpr std::size_t max_depth = 200;

// The UI shows a process's pid after its name, so the pid ends in the rank.
constexpr int first_slices_pid = 1'000'000;
constexpr int first_counters_pid = 2'000'000;

/// Whether a slice that starts at `time` is clear of `open`. Perfetto stacks simultaneous instants.
bool is_over(const Layout::Slice& open, Nanoseconds time) {
  return std::max(open.end, open.start + 1) <= time;
}

template <class Key>
std::int64_t value_or(const std::map<Key, std::int64_t>& map, const Key& key, std::int64_t other) {
  const auto found = map.find(key);
  return found == map.end() ? other : found->second;
}

}  // namespace

void Layout::add_metadata(const Event& event) {
  layers_.learn(event);
  const bool of_process = event.name == "process_sort_index";
  if (!of_process && event.name != "thread_sort_index") return;
  const std::optional<std::int64_t> index = parse_integer(event.metadata_value());
  if (!index) return;
  if (of_process) {
    process_order_.emplace(event.pid, *index);
  } else {
    thread_order_.emplace(ThreadKey(event.pid, event.tid), *index);
  }
}

Layout::SliceId Layout::add_slice(const Event& event) {
  const Nanoseconds end = event.phase == phase::slice ? event.end() : event.start;
  threads_[thread_number(event)].slices.push_back({event.start, end, slice_count_});
  return slice_count_++;
}

std::uint32_t Layout::add_counter(const Event& event) {
  const std::uint32_t number = process_number(event.pid);
  processes_[number].has_counters = true;
  return number;
}

std::uint32_t Layout::process_number(std::int64_t pid) {
  const auto [entry, is_new] = process_numbers_.try_emplace(pid, processes_.size());
  if (is_new) processes_.push_back({.pid = pid});
  return entry->second;
}

std::uint32_t Layout::thread_number(const Event& event) {
  const auto [entry, is_new] =
      thread_numbers_.try_emplace(ThreadKey(event.pid, event.tid), threads_.size());
  if (is_new) {
    threads_.push_back({event.pid, event.tid});
    processes_[process_number(event.pid)].threads.push_back(entry->second);
  }
  return entry->second;
}

void Layout::sort_slices() {
  const auto outermost_first = [](const Slice& a, const Slice& b) {
    return std::tie(a.start, b.end, a.id) < std::tie(b.start, a.end, b.id);
  };
  context_.parallel_for(threads_.size(), [&](std::size_t index) {
    context_.sort(threads_[index].slices, outermost_first);
  });
}

// Perfetto's UI may sort processes by their number of slices, so layers could not be processes and
// stay in order. It sorts threads by tid, and would put a process's many counters above them.
void Layout::settle() {
  sort_slices();
  slice_tracks_.resize(slice_count_);
  rounds_.resize(slice_count_);
  for (Process* process : shown_processes()) {
    process->prefix = name_of(*process) + " / ";
    add_threads(*process);
    if (process->has_counters && counters_track_ == 0) {
      counters_track_ =
          add_track({.name = plan_.label + " counters", .pid = first_counters_pid + plan_.rank});
    }
  }
  bind_flow_events();
}

std::string Layout::name_of(const Process& process) const {
  const std::string_view name = layers_.name(process.pid);
  return name.empty() ? fmt::format("Process {}", process.pid) : std::string(name);
}

std::vector<Layout::Process*> Layout::shown_processes() {
  std::vector<Process*> all;
  for (Process& process : processes_) {
    std::erase_if(process.threads, [&](auto thread) { return threads_[thread].slices.empty(); });
    if (process.has_counters || !process.threads.empty()) all.push_back(&process);
  }
  std::ranges::sort(all, {}, [this](const Process* process) {
    constexpr std::int64_t last = std::numeric_limits<std::int64_t>::max();
    return std::pair(value_or(process_order_, process->pid, last), process->pid);
  });
  if (plan_.layers.empty()) return all;

  std::vector<Process*> shown;
  std::vector<std::string> names;
  for (Process* process : all) {
    const std::string& name = names.emplace_back(name_of(*process));
    if (std::ranges::count(plan_.layers, to_lower(name), to_lower) > 0) shown.push_back(process);
  }
  for (const std::string& layer : plan_.layers) {
    if (names.empty() || std::ranges::count(names, to_lower(layer), to_lower) > 0) continue;
    context_.report(
        layer_absent, {},
        fmt::format("no event is in the layer '{}'; the layers are {}", layer, join(names, ", ")));
  }
  return shown;
}

std::uint64_t Layout::uuid_of(std::uint32_t track) const {
  return track == 0 ? 0 : id_in_rank(plan_.rank, track);
}

std::uint32_t Layout::add_track(Track track) {
  track.uuid = uuid_of(tracks_.size() + 1);
  tracks_.push_back(std::move(track));
  return tracks_.size();
}

void Layout::add_threads(Process& process) {
  std::ranges::sort(process.threads, {}, [this](std::uint32_t number) {
    const Thread& thread = threads_[number];
    return std::pair(value_or(thread_order_, {thread.pid, thread.tid}, thread.tid), thread.tid);
  });
  const int pid = first_slices_pid + plan_.rank;
  for (const std::uint32_t number : process.threads) {
    const Thread& thread = threads_[number];
    std::string name(layers_.thread_name(thread.pid, thread.tid));
    if (name.empty()) name = fmt::format("Thread {}", thread.tid);
    if (thread_count_ == 0) add_track({.name = plan_.label, .pid = pid});
    place_slices(thread, {.name = process.prefix + name, .pid = pid, .tid = ++thread_count_});
  }
}

// Slices that nest stay on the thread's own track. Each of the others takes the sibling that has
// been free the longest, or a new one.
void Layout::place_slices(const Thread& thread, Track main) {
  const std::string name = main.name + " (overlap)";
  const std::uint32_t main_track = add_track(std::move(main));
  std::vector<Slice> open;
  using Sibling = std::pair<Nanoseconds, std::uint32_t>;  // when it is free, and its track
  std::priority_queue<Sibling, std::vector<Sibling>, std::greater<>> siblings;

  for (const Slice& slice : thread.slices) {
    while (!open.empty() && is_over(open.back(), slice.start)) open.pop_back();
    if (open.empty() || (slice.end <= open.back().end && open.size() < max_depth)) {
      if (!open.empty() && open.back().start == slice.start) {
        rounds_[slice.id] = rounds_[open.back().id] + (open.back().id > slice.id ? 1 : 0);
      }
      slice_tracks_[slice.id] = main_track;
      open.push_back(slice);
      continue;
    }
    if (!siblings.empty() && siblings.top().first <= slice.start) {
      slice_tracks_[slice.id] = siblings.top().second;
      siblings.pop();
    } else {
      slice_tracks_[slice.id] = add_track({.name = name, .parent = uuid_of(main_track)});
    }
    siblings.emplace(std::max(slice.end, slice.start + 1), slice_tracks_[slice.id]);
  }
}

}  // namespace tracemill::perfetto
