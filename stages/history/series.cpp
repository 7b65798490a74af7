#include "stages/history/series.hpp"

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <set>

#include "stages/captures/jobs.hpp"
#include "stages/history/names.hpp"
#include "tracemill/jobs.hpp"
#include "tracemill/past_output.hpp"
#include "tracemill/text.hpp"

namespace tracemill::history {
namespace {

namespace fs = std::filesystem;

constexpr char before_role = '@';

/// Each is oldest first, and the one that last got results comes first.
std::vector<std::vector<RecordedNight>> all_series(Store& store, const std::string& job) {
  std::vector<std::vector<RecordedNight>> found;
  for (const std::string& name : store.jobs()) {
    if (name != job && !name.starts_with(job + before_role)) continue;
    std::vector<RecordedNight> nights = store.nights(name);
    // Another job may have such a name.
    if (name == job || nights.back().folder.starts_with(job + '/'))
      found.push_back(std::move(nights));
  }
  std::ranges::stable_sort(found, std::greater(), [](const auto& nights) {
    const auto latest =
        std::find_if(nights.rbegin(), nights.rend(),
                     [](const RecordedNight& night) { return night.step_time_ms.has_value(); });
    return latest == nights.rend() ? 0 : latest->arrival;
  });
  return found;
}

bool holds(const fs::path& folder, const std::string& path) {
  const std::string inner = fs::weakly_canonical(fs::absolute(path)) / "";
  return inner.starts_with((fs::canonical(folder) / "").string());
}

}  // namespace

std::string series_for(const Job& running, Store& store, const std::string& job,
                       const std::string& label) {
  const std::string& role = this_job(running).role;
  if (!role.empty()) return job + before_role + role;
  if (std::ranges::any_of(all_jobs(running),
                          [](const JobInfo& other) { return !other.role.empty(); }))
    return job;

  // A role is what tells a job from the others, so one that arrives alone has to be recognised.
  std::set<std::string, std::less<>> words;
  for (const CaptureOutcome& outcome : running.captures()) {
    if (outcome.capture == nullptr) continue;
    for (const std::string_view folder : split(outcome.capture->name, '/')) {
      words.insert(captures::role_words(folder));
    }
  }
  std::vector<std::string> fitting = expected_series(store, job, label);
  std::erase_if(fitting, [&](const std::string_view name) {
    return name == job ||
           !std::ranges::all_of(split(name.substr(job.size() + 1), '-'),
                                [&](std::string_view part) { return words.contains(part); });
  });
  return fitting.size() == 1 ? fitting.front() : job;
}

std::vector<RecordedNight> nights_labelled(Store& store, const std::string& job,
                                           const std::string& label) {
  std::vector<RecordedNight> found;
  for (const std::vector<RecordedNight>& nights : all_series(store, job)) {
    const auto night = std::ranges::find(nights, label, &RecordedNight::label);
    if (night != nights.end()) found.push_back(*night);
  }
  return found;
}

std::vector<std::string> expected_series(Store& store, const std::string& job,
                                         const std::string& label) {
  std::vector<RecordedNight> latest;
  for (const std::vector<RecordedNight>& nights : all_series(store, job)) {
    const auto night = std::find_if(nights.rbegin(), nights.rend(), [&](const RecordedNight& one) {
      return one.step_time_ms && one.label != label;
    });
    if (night != nights.rend()) latest.push_back(*night);
  }
  std::ranges::sort(latest, std::greater(), &RecordedNight::arrival);
  std::vector<std::string> names;
  for (const RecordedNight& night : latest) {
    if (night.label == latest.front().label) names.push_back(night.job);
  }
  return names;
}

std::vector<std::string> prune(Store& store, const std::string& job, std::size_t keep,
                               std::span<const std::string> spared) {
  std::set<std::string> counted;
  std::set<std::string> kept;
  std::vector<std::string> old;
  for (const std::vector<RecordedNight>& nights : all_series(store, job)) {
    for (auto night = nights.rbegin(); night != nights.rend(); ++night) {
      // While nothing new arrives, copies of the same results must neither pile up nor displace
      // others.
      if (counted.size() < keep && (!night->is_repeat || night == nights.rbegin())) {
        kept.insert(night->label);
        if (!night->failed() && !night->is_repeat) counted.insert(night->label);
      } else if (!label_fault(night->label) && night->output() == job + '/' + night->label) {
        old.push_back(night->label);
      }
    }
  }
  std::vector<std::string> removed;
  for (const std::string& label : std::views::reverse(old)) {
    const fs::path folder = fs::path(store.folder()) / job / label;
    const auto is_inside = [&](const std::string& path) { return holds(folder, path); };
    if (kept.contains(label) || !fs::is_directory(fs::symlink_status(folder))) continue;
    if (std::ranges::none_of(spared, is_inside) && remove_output(folder)) removed.push_back(label);
  }
  return removed;
}

}  // namespace tracemill::history
