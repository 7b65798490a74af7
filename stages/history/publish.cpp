#include "stages/history/publish.hpp"

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include <fmt/core.h>
#include <re2/re2.h>

#include "stages/history/names.hpp"
#include "stages/history/pages.hpp"
#include "stages/history/wording.hpp"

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

void tell_refusals(const std::vector<std::string>& paths) {
  for (const std::string& path : paths)
    notify_on_console(fmt::format("{}: {}", path, foreign_page_message));
}

void publish_index(Store& store) {
  store.locked([&] { Publisher(store, false).write_index(); });
}

}  // namespace tracemill::history
