#include "stages/history/publish.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include <re2/re2.h>

#include "stages/history/names.hpp"
#include "stages/history/pages.hpp"
#include "stages/history/wording.hpp"
#include "tracemill/past_output.hpp"

namespace tracemill::history {
namespace {

namespace fs = std::filesystem;

/// Its first lines show who wrote a page, in the stores of every version.
bool is_foreign(const fs::path& path, std::string_view name) {
  static const RE2 index(
      R"(^<!DOCTYPE html>\n(?s:.*)\n<title>Step time by night</title>\n<style>)");
  static const RE2 markdown(
      R"(^## \S+, \S+\n\n\*\*(Baseline:|Unchanged \(|Slower by|Faster by|Not comparable:))");
  static const RE2 metrics("^# HELP tracemill_status ");
  if (!fs::exists(fs::symlink_status(path))) return false;
  if (!fs::is_regular_file(path)) return true;
  std::string start(4096, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  if (name == index_name) return !RE2::PartialMatch(start, index);
  return !RE2::PartialMatch(start, name.ends_with(markdown_suffix) ? markdown : metrics);
}

/// The caller holds the store's lock. So one staging name serves all, and what a killed run leaves
/// there is gone after the next.
class Publisher {
 public:
  Publisher(Store& store, bool force) : store_(&store), force_(force) {}

  void write(std::string_view name, std::string_view content) {
    const fs::path staging = fs::path(store_->folder()) / ".publishing";
    const fs::path target = fs::path(store_->folder()) / name;
    if (!force_ && is_foreign(target, name)) {
      refusals_.push_back(target);
      return;
    }
    fs::remove(staging);
    std::ofstream file(staging, std::ios::binary);
    file << content;
    file.close();
    if (!file) throw std::system_error(errno, std::generic_category(), target.string());
    fs::rename(staging, target);
  }

  void write_index() {
    std::vector<std::vector<RecordedNight>> jobs;
    for (const std::string& job : store_->jobs()) {
      for (RecordedNight& night : jobs.emplace_back(store_->nights(job))) {
        std::error_code unreadable;
        if (night.failed() || !fs::exists(fs::path(store_->folder()) / night.folder, unreadable)) {
          night.folder.clear();
        }
      }
    }
    write(index_name, index_page(jobs));
  }

  const std::vector<std::string>& refusals() const { return refusals_; }

 private:
  Store* store_;
  bool force_;
  std::vector<std::string> refusals_;
};

bool holds(const fs::path& folder, const std::string& path) {
  const std::string inner = fs::weakly_canonical(fs::absolute(path)) / "";
  return inner.starts_with((fs::canonical(folder) / "").string());
}

}  // namespace

std::vector<std::string> publish(Store& store, std::string_view job, const Night& night,
                                 const Regression& regression, bool force) {
  Publisher publisher(store, force);
  store.locked([&] {
    publisher.write_index();
    const std::vector<RecordedNight> nights = store.nights(job);
    const bool is_latest = !nights.empty() && nights.back().label == night.label &&
                           nights.back().step_time_ms == regression.step_time_ms;
    if (!is_latest) return;
    publisher.write(std::string(job).append(markdown_suffix), to_markdown(job, night, regression));
    publisher.write(std::string(job).append(metrics_suffix),
                    to_prometheus(job, night.profile, regression));
  });
  return publisher.refusals();
}

void publish_index(Store& store) {
  store.locked([&] { Publisher(store, false).write_index(); });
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
