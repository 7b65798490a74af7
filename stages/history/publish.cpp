#include "stages/history/publish.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "stages/history/names.hpp"
#include "stages/history/pages.hpp"
#include "stages/history/wording.hpp"
#include "tracemill/past_output.hpp"

namespace tracemill::history {
namespace {

namespace fs = std::filesystem;

/// The caller holds the store's lock. So one staging name serves all, and what a killed run leaves
/// there is gone after the next.
void replace_file(const Store& store, std::string_view name, std::string_view content) {
  const fs::path staging = fs::path(store.folder()) / ".publishing";
  const fs::path target = fs::path(store.folder()) / name;
  fs::remove(staging);
  std::ofstream file(staging, std::ios::binary);
  file << content;
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), target.string());
  fs::rename(staging, target);
}

bool holds(const fs::path& folder, const std::string& path) {
  const std::string inner = fs::weakly_canonical(fs::absolute(path)) / "";
  return inner.starts_with((fs::canonical(folder) / "").string());
}

}  // namespace

void publish_index(Store& store) {
  store.locked([&] {
    std::vector<std::vector<RecordedNight>> jobs;
    for (const std::string& job : store.jobs()) {
      for (RecordedNight& night : jobs.emplace_back(store.nights(job))) {
        std::error_code unreadable;
        if (night.failed() || !fs::exists(fs::path(store.folder()) / night.folder, unreadable)) {
          night.folder.clear();
        }
      }
    }
    replace_file(store, index_name, index_page(jobs));
  });
}

void publish(Store& store, std::string_view job, const Night& night, const Regression& regression) {
  publish_index(store);
  store.locked([&] {
    const std::vector<RecordedNight> nights = store.nights(job);
    const bool is_latest = !nights.empty() && nights.back().label == night.label &&
                           nights.back().status == status_name(night.profile.outcome());
    if (!is_latest) return;
    replace_file(store, std::string(job).append(markdown_suffix),
                 to_markdown(job, night, regression));
    replace_file(store, std::string(job).append(metrics_suffix),
                 to_prometheus(job, night.profile, regression));
  });
}

std::vector<std::string> prune(Store& store, std::string_view job, std::size_t keep,
                               std::span<const std::string> spared) {
  std::vector<RecordedNight> old = store.nights(job);
  for (std::size_t kept = 0; kept < keep && !old.empty(); old.pop_back()) {
    if (!old.back().failed()) ++kept;
  }
  std::vector<std::string> removed;
  for (const RecordedNight& night : old) {
    const fs::path usual = fs::path(job) / night.label;
    if (label_fault(night.label) || night.folder != usual) continue;
    const fs::path folder = store.folder() / usual;
    if (fs::is_symlink(folder)) continue;
    if (std::ranges::any_of(spared, [&](const auto& path) { return holds(folder, path); }))
      continue;
    if (remove_output(folder)) removed.push_back(night.label);
  }
  return removed;
}

}  // namespace tracemill::history
