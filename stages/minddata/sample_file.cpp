#include "stages/minddata/sample_file.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "stages/formats/problems.hpp"
#include "stages/formats/source_window.hpp"
#include "tracemill/context.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::minddata {
namespace {

/// Smaller files are held whole, which gives a syntax error its line.
constexpr std::uint64_t window_bytes = std::uint64_t{1} << 18;
constexpr std::size_t max_outline_bytes = 8'000'000;
constexpr std::string_view placeholder_key = "(samples)";

bool may_be_in_sample(char c) {
  return is_digit(c) || contains(" \t\r\n.-+eE", {&c, 1});
}

}  // namespace

SampleFile::SampleFile(const Context& context, const InputFile& file, std::uint64_t max_bytes)
    : name_(file.name), source_(&context.open_text(file)) {
  if (source_->size() > max_bytes) {
    throw InputError({name_}, fmt::format("is larger than the limit of {} for such a file",
                                          readable_bytes(max_bytes)));
  }
  if (source_->size() <= window_bytes) {
    document_ = JsonDocument::load(context, file);
    return;
  }
  std::string text = outline();
  try {
    document_.emplace(std::move(text), name_);
  } catch (const InputError& error) {
    throw InputError(place_in_file(error.place()), error.what());
  }
  if (const std::size_t count = document_->replaced_bytes(); count > 0) {
    context.report(not_utf8, {name_}, not_utf8_message, count);
  }
}

// A list's last item, and all from the first that is not a number, are left to the JSON parser.
std::string SampleFile::outline() {
  std::string text;
  std::string item;
  std::optional<Run> run;
  const auto end_run = [&] {
    if (run->end > run->begin) {
      text += fmt::format(R"({{"{}":{}}},)", placeholder_key, runs_.size());
      runs_.push_back({run->begin, run->end, text.size()});
    }
    text += std::exchange(item, {});
    run.reset();
  };
  bool in_string = false;
  bool escaped = false;
  SourceWindow window(*source_, window_bytes);
  for (std::uint64_t offset = 0; offset < source_->size();) {
    for (const char c : window.view(offset, window_bytes)) {
      ++offset;
      if (run && may_be_in_sample(c)) {
        item += c;
      } else if (run && c == ',' && parse_real(trim(item))) {
        run->end = offset;
        item.clear();
      } else {
        if (run) end_run();
        text += c;
        if (c == '"' && !escaped) in_string = !in_string;
        escaped = in_string && c == '\\' && !escaped;
        if (c == '[' && !in_string) run = Run{offset, offset};
      }
    }
    if (text.size() + item.size() > max_outline_bytes) {
      throw InputError({name_}, fmt::format("has more than the limit of {} besides its samples",
                                            readable_bytes(max_outline_bytes)));
    }
  }
  if (run) end_run();
  return text;
}

Place SampleFile::place_in_file(const Place& in_outline) const {
  if (runs_.empty()) return in_outline;
  Place place{.file = name_, .byte = in_outline.byte};
  for (const Run& run : runs_) {
    if (!in_outline.byte || run.outline_end > *in_outline.byte) break;
    place.byte = run.end + (*in_outline.byte - run.outline_end);
  }
  return place;
}

bool SampleFile::expand(JsonValue item, const std::function<void(double)>& visit) const {
  const std::optional<std::int64_t> index = integer_in(item[placeholder_key]);
  if (!index || *index < 0 || *index >= std::ssize(runs_)) return false;
  const Run& run = runs_[*index];
  SourceWindow window(*source_, std::min(window_bytes, run.end - run.begin));
  std::string number;
  for (std::uint64_t offset = run.begin; offset < run.end; offset += window_bytes) {
    for (const char c : window.view(offset, std::min(window_bytes, run.end - offset))) {
      if (c == ',') {
        visit(parse_real(trim(number)).value());
        number.clear();
      } else {
        number += c;
      }
    }
  }
  return true;
}

}  // namespace tracemill::minddata
