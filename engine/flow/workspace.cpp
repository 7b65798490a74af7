#include "engine/flow/workspace.hpp"

#include <algorithm>

#include "engine/files/sources.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/span_store.hpp"

namespace tracemill::engine {

Workspace::~Workspace() {
  end_source_generation();
}

void ProblemLog::add(Problem problem) {
  const auto rank = [](const Problem& p) {
    return std::tie(p.place.line, p.place.byte, p.message);
  };
  const std::lock_guard lock(mutex_);
  const auto [counter, is_new] = counters_.try_emplace(
      {problem.severity == Severity::note, problem.place.file, problem.code, problem.stage},
      problem);
  if (is_new) return;
  Problem& first = counter->second;
  const std::uint64_t count = first.count + problem.count;
  if (rank(problem) < rank(first)) first = std::move(problem);
  first.count = count;
}

std::vector<Problem> ProblemLog::problems() const {
  const std::lock_guard lock(mutex_);
  std::vector<Problem> all;
  all.reserve(counters_.size());
  for (const auto& [key, problem] : counters_) all.push_back(problem);
  return all;
}

bool has_damage(std::span<const Problem> problems) {
  return std::ranges::count(problems, Severity::damage, &Problem::severity) > 0;
}

const Source& Workspace::open(const InputFile& file, bool as_text) {
  std::unique_lock map_lock(mutex_);
  Opened& opened = opened_[file.path];
  map_lock.unlock();

  const std::lock_guard lock(opened.mutex);
  if (opened.bytes == nullptr) {
    opened.as_stored = std::make_unique<InputSource>(file, input_bytes_read_);
    opened.bytes = &decompressed(*opened.as_stored);
  }
  if (as_text && opened.text == nullptr) opened.text = &as_utf8(*opened.bytes);
  return as_text ? *opened.text : *opened.bytes;
}

const Source& Workspace::decompressed(const Source& source) {
  if (!is_compressed(source)) return source;
  Scratch& plain = create_scratch(source.name());
  if (auto problem = decompress(source, [&](std::string_view bytes) { spool(plain, bytes); })) {
    problems_.add(std::move(*problem));
  }
  return plain;
}

const Source& Workspace::as_utf8(const Source& source) {
  if (!is_utf16(source)) return source;
  Scratch& text = create_scratch(source.name());
  const auto replaced =
      transcode_utf16(source, [&](std::string_view bytes) { spool(text, bytes); });
  problems_.add({.code = "utf16", .place = {source.name()}, .message = "is UTF-16; read as such"});
  if (replaced > 0) {
    problems_.add({.code = "invalid_utf16",
                   .place = {source.name()},
                   .message = "a broken character was replaced by U+FFFD",
                   .count = replaced});
  }
  return text;
}

void Workspace::spool(Scratch& scratch, std::string_view bytes) const {
  if (*interrupted_ != 0) throw std::runtime_error("interrupted");
  scratch.append(bytes);
}

Scratch& Workspace::create_scratch(std::string name) {
  const std::lock_guard lock(mutex_);
  return scratch_files_.emplace_back(out_->new_staging_path(), std::move(name));
}

void Workspace::observe_time(Nanoseconds time) {
  if (time < earliest_epoch_time) return;
  const std::lock_guard lock(mutex_);
  results_.epoch_ns = std::min(results_.epoch_ns.value_or(time), time);
}

void Workspace::add_file(WrittenFile file) {
  const std::lock_guard lock(mutex_);
  results_.files.push_back(std::move(file));
}

void Workspace::count_reader(bool found_records) {
  const std::lock_guard lock(mutex_);
  has_readers_ = true;
  found_records_ |= found_records;
}

void Workspace::count_failure() {
  const std::lock_guard lock(mutex_);
  results_.stage_failed = true;
}

Results Workspace::results() const {
  const std::lock_guard lock(mutex_);
  Results results = results_;
  results.problems = problems_.problems();
  results.nothing_read = has_readers_ && !found_records_ && has_damage(results.problems);
  std::ranges::sort(results.files, {}, &WrittenFile::path);
  return results;
}

}  // namespace tracemill::engine
