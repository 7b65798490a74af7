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
      R"(^## \S+, \S+\n\n\*\*(Baseline:|Unchanged \(|Slower by|Faster by|Not comparable:|)"
      R"(Failed:|Nothing new arrived:))");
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

  void write_index() { write(index_name, index_page(*store_, now_ns())); }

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

std::vector<std::string> publish(Store& store, std::string_view job, const Judgement& judgement,
                                 bool force) {
  Publisher publisher(store, force);
  store.locked([&] {
    publisher.write_index();
    const std::vector<RecordedNight> nights = store.nights(job);
    if (nights.empty()) return;
    const RecordedNight& current = current_night(nights);
    if (current.label != judgement.night.label ||
        current.step_time_ms != judgement.night.step_time_ms)
      return;
    publisher.write(std::string(job).append(markdown_suffix),
                    to_markdown(job, judgement, now_ns()));
    publisher.write(std::string(job).append(metrics_suffix),
                    to_prometheus(job, judgement, now_ns()));
  });
  return publisher.refusals();
}

void publish_index(Store& store) {
  store.locked([&] { Publisher(store, false).write_index(); });
}

std::vector<std::string> prune(Store& store, std::string_view job, std::size_t keep,
                               std::span<const std::string> spared) {
  std::vector<RecordedNight> old;
  std::size_t kept = 0;
  const std::vector<RecordedNight> nights = store.nights(job);
  for (auto night = nights.rbegin(); night != nights.rend(); ++night) {
    // While nothing new arrives, copies of the same results must neither pile up nor displace
    // others.
    if (kept == keep || (night->is_repeat && night != nights.rbegin())) {
      old.push_back(*night);
    } else if (!night->failed() && !night->is_repeat) {
      ++kept;
    }
  }
  std::ranges::reverse(old);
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
