#include "stages/history/publish.hpp"

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "stages/history/index_page.hpp"
#include "stages/history/metrics.hpp"
#include "stages/history/names.hpp"
#include "stages/history/wording.hpp"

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

}  // namespace

void publish_index(Store& store) {
  const Transaction lock = store.lock();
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
}

void publish(Store& store, std::string_view job, const Night& night, const Regression& regression) {
  publish_index(store);
  const Transaction lock = store.lock();
  const std::vector<RecordedNight> nights = store.nights(job);
  const bool is_latest = !nights.empty() && nights.back().label == night.label &&
                         nights.back().status == status_name(night.profile.outcome());
  if (!is_latest) return;
  replace_file(store, std::string(job).append(markdown_suffix),
               to_markdown(job, night, regression));
  replace_file(store, std::string(job).append(metrics_suffix),
               to_prometheus(job, night.profile, regression));
}

}  // namespace tracemill::history
