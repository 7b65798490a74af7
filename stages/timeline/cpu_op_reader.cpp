#include <cmath>

#include <fmt/core.h>

#include "stages/formats/problems.hpp"
#include "stages/formats/source_window.hpp"
#include "stages/timeline/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/events.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/stage.hpp"
#include "tracemill/text.hpp"

namespace tracemill::timeline {
namespace {

constexpr ProblemKind runs_cut_short{"cpu_ops_cut_short", Severity::damage};
constexpr ProblemKind malformed{"cpu_ops_malformed", Severity::damage};
constexpr ProblemKind unterminated{"cpu_ops_no_final_newline", Severity::note};

constexpr std::size_t max_line_size = std::size_t{1} << 30;

/// Whole lines, but for the file's last.
struct Lines {
  std::string text;
  std::uint64_t first_number = 1;
};

/// Fills in `run` from "<start ns>,<duration ms>[,<thread>]".
bool parse_run(std::string_view text, CpuOperator& run) {
  constexpr double nanoseconds_per_millisecond = 1e6;
  constexpr double max_milliseconds = 1e12;  // still fits, and is still out of range
  const std::size_t first = text.find(',');
  if (first == std::string_view::npos) return false;
  const std::size_t second = text.find(',', first + 1);
  const auto start = parse_integer(text.substr(0, first));
  const auto milliseconds = parse_real(text.substr(first + 1, second - first - 1));
  const auto thread = second == std::string_view::npos ? 0 : parse_integer(text.substr(second + 1));
  if (!start || !thread || !milliseconds || *milliseconds < 0) {
    return false;
  }
  run.start = *start;
  run.duration =
      std::llround(std::min(*milliseconds, max_milliseconds) * nanoseconds_per_millisecond);
  run.thread = *thread;
  return true;
}

/// Parses the lines of one piece.
class LineParser {
 public:
  LineParser(const Context& context, const InputFile& file)
      : context_(context), intern_(context.symbols()), place_{.file = file.name} {}

  std::vector<CpuOperator> parse(const Lines& lines) && {
    std::string_view rest = lines.first_number == 1 ? without_byte_order_mark(lines.text)
                                                    : std::string_view(lines.text);
    for (place_.line = lines.first_number; !rest.empty(); ++place_.line) {
      const std::size_t end = rest.find('\n');
      parse_line(rest.substr(0, end), end != std::string_view::npos);
      rest.remove_prefix(std::min(end, rest.size() - 1) + 1);
    }
    return std::move(runs_);
  }

 private:
  void parse_line(std::string_view line, bool terminated) {
    if (trim(line).empty()) return;
    const std::size_t name_end = line.find(';');
    const std::size_t type_end = line.find(';', name_end + 1);
    if (type_end == std::string_view::npos) {
      if (!terminated) return report_cut();
      return context_.report(malformed, place_, "skipped a line that is not <name>;<type>;<runs>");
    }
    CpuOperator run{.name = symbol(line.substr(0, name_end)),
                    .type = symbol(line.substr(name_end + 1, type_end - name_end - 1))};

    // MindSpore ends every run with a space, so a last one without may have lost digits.
    std::string_view runs = line.substr(type_end + 1);
    const bool is_cut = !terminated && !runs.ends_with(' ');
    if (is_cut) runs = runs.substr(0, runs.rfind(' ') + 1);
    for (const std::string_view text : split(trim(runs), ' ')) {
      if (text.empty()) continue;
      if (!parse_run(text, run)) {
        context_.report(malformed, place_, "skipped a run that is not <start>,<duration>,<thread>");
      } else if (!is_plausible_event(run.start, run.duration)) {
        context_.report(malformed, place_, "skipped a run whose start or duration is out of range");
      } else {
        runs_.push_back(run);
      }
    }
    if (is_cut) return report_cut();
    if (!terminated) context_.report(unterminated, place_, "has no final newline; kept its runs");
  }

  void report_cut() const {
    context_.report(runs_cut_short, place_, "ends inside a run; kept the runs before it");
  }

  Symbol symbol(std::string_view text) {
    std::string repaired(text);
    if (const std::size_t count = repair_utf8(repaired)) {
      context_.report(not_utf8, place_, not_utf8_message, count);
    }
    return intern_(repaired);
  }

  const Context& context_;
  Interner intern_;
  Place place_;
  std::vector<CpuOperator> runs_;
};

class CpuOpReader {
 public:
  explicit CpuOpReader(Context& context) : context_(context) {}

  Routine finish() {
    for (const InputFile* file : context_.capture().files_of(role::cpu_ops)) {
      const Source& source = context_.open_text(*file);
      if (source.size() == 0) context_.report(runs_cut_short, {.file = file->name}, "is empty");
      SourceWindow window(source, 0);
      std::uint64_t line = 1;
      for (std::uint64_t offset = 0; offset < source.size();) {
        const std::string_view text = whole_lines(window, offset, {file->name, line});
        defer_parsing(*file, {std::string(text), line});
        offset += text.size();
        line += std::ranges::count(text, '\n');
        co_yield Pause::until_room;
      }
    }
  }

 private:
  std::string_view whole_lines(SourceWindow& window, std::uint64_t offset, Place place) const {
    for (std::size_t size = context_.piece_size();; size = std::min(2 * size, max_line_size)) {
      const std::string_view text = window.view(offset, size);
      if (text.size() < size) return text;
      const std::size_t last = text.rfind('\n');
      if (last != std::string_view::npos) return text.substr(0, last + 1);
      if (size >= max_line_size) {
        throw InputError(std::move(place),
                         "a line is longer than the limit of " + counted(max_line_size, "byte"));
      }
    }
  }

  void defer_parsing(const InputFile& file, Lines lines) {
    context_.defer(
        [this, &file, lines = std::move(lines)] { return LineParser(context_, file).parse(lines); },
        [this](std::vector<CpuOperator> runs) { context_.emit(std::move(runs)); });
  }

  Context& context_;
};

}  // namespace

void register_cpu_op_reader(Registry& registry) {
  registry
      .add<CpuOpReader>("cpu_op_reader", Scope::capture,
                        "Reads the operators that ran on the CPU, from "
                        "cpu_op_execute_timestamp_<rank>.txt.")
      .output<CpuOperator>("a record for each run, operator by operator");
}

}  // namespace tracemill::timeline
