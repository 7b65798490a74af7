#include <array>

#include <fmt/core.h>

#include "stages/minddata/files.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::minddata {
namespace {

constexpr ProblemKind minddata_empty{"minddata_empty", Severity::damage};
constexpr ProblemKind minddata_bad_line{"minddata_bad_line", Severity::damage};
constexpr ProblemKind minddata_cut_short{"minddata_cut_short", Severity::damage};
constexpr ProblemKind minddata_no_line_end{"minddata_no_line_end", Severity::note};

constexpr std::size_t max_line_bytes = std::size_t{1} << 20;
constexpr std::size_t read_bytes = std::size_t{1} << 16;

struct Line {
  static constexpr std::int64_t duration_type = 0;
  static constexpr std::int64_t queue_type = 1;

  std::int64_t type, subtype, batch, value, timestamp;
};

std::optional<Line> parse_line(std::string_view text) {
  std::array<std::int64_t, 5> fields{};
  for (std::int64_t& field : fields) {
    const std::size_t end = std::min(text.find_first_of(" \t"), text.size());
    const auto number = parse_integer(text.substr(0, end));
    if (!number) return std::nullopt;
    field = *number;
    text = trim(text.substr(end));
  }
  if (!text.empty()) return std::nullopt;
  return Line{fields[0], fields[1], fields[2], fields[3], fields[4]};
}

class Mean {
 public:
  void add(double value) {
    sum_ += value;
    ++count_;
  }
  std::optional<double> value() const {
    return count_ == 0 ? std::nullopt : std::optional(sum_ / count_);
  }

 private:
  double sum_ = 0;
  std::uint64_t count_ = 0;
};

class Reader {
 public:
  Reader(const Context& context, const InputFile& file) : context_(context), file_(file) {}

  std::optional<BatchTimes> read() {
    const Source& source = context_.open_text(file_);
    std::string buffer(read_bytes, '\0');
    for (std::uint64_t offset = 0; offset < source.size(); offset += read_bytes) {
      const std::size_t size = source.read(offset, buffer);
      for (const char c : std::string_view(buffer).substr(0, size)) take(c);
    }
    take_unended_line();
    if (line_number_ == blank_lines_) {
      context_.report(minddata_empty, {file_.name}, "is empty");
    }
    if (kept_ == 0) return std::nullopt;
    const Mean& batch = file_.role == role::minddata_iterator ? gaps_ : durations_[2];
    return BatchTimes{durations_[0].value(), durations_[1].value(), batch.value()};
  }

 private:
  void take(char c) {
    const bool ends_pair = c == '\n' && after_return_;
    after_return_ = c == '\r';
    if (ends_pair) return;
    if (c == '\n' || c == '\r') return take_line();
    if (text_.size() == max_line_bytes) {
      throw InputError(
          {file_.name, line_number_ + 1},
          fmt::format("has a line longer than the limit of {}", readable_bytes(max_line_bytes)));
    }
    text_ += c;
  }

  /// Starts the next line. Empty if it is blank.
  std::string_view next_line() {
    ++line_number_;
    const std::string_view text = trim(without_byte_order_mark(text_));
    if (text.empty()) ++blank_lines_;
    return text;
  }

  void take_line() {
    const std::string_view text = next_line();
    if (const auto line = parse_line(text)) {
      add(*line);
    } else if (!text.empty()) {
      context_.report(minddata_bad_line, {file_.name, line_number_},
                      "skipped a line that is not five whole numbers");
    }
    text_.clear();
  }

  void take_unended_line() {
    const std::string_view text = next_line();
    if (text.empty()) return;
    const auto line = parse_line(text);
    // A timestamp that has lost digits goes back in time.
    if (line && line->timestamp >= last_timestamp_) {
      add(*line);
      context_.report(minddata_no_line_end, {file_.name, line_number_},
                      "the last line has no line end; kept it, as it looks whole");
    } else {
      context_.report(minddata_cut_short, {file_.name, line_number_},
                      fmt::format("ends inside a line; kept {}", counted(kept_, "line")));
    }
  }

  void add(const Line& line) {
    ++kept_;
    last_timestamp_ = line.timestamp;
    if (line.type == Line::duration_type) {
      const bool is_known = line.subtype >= 0 && line.subtype < std::ssize(durations_);
      if (is_known && line.batch > 1) durations_.at(line.subtype).add(line.value);
    } else if (line.type == Line::queue_type && line.batch >= 1) {
      const auto time = static_cast<double>(line.timestamp);
      if (line.batch > 1 && previous_batch_time_) gaps_.add(time - *previous_batch_time_);
      previous_batch_time_ = time;
    }
  }

  const Context& context_;
  const InputFile& file_;
  std::string text_;
  bool after_return_ = false;
  std::uint64_t line_number_ = 0;
  std::uint64_t blank_lines_ = 0;
  std::uint64_t kept_ = 0;
  std::int64_t last_timestamp_ = 0;

  std::array<Mean, 3> durations_;  // by subtype: pipeline, push, batch
  Mean gaps_;
  std::optional<double> previous_batch_time_;
};

}  // namespace

std::optional<BatchTimes> read_batch_times(const Context& context, const InputFile& file) {
  return Reader(context, file).read();
}

}  // namespace tracemill::minddata
