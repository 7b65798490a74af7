// Reads a training log that the site copies into each capture's folder, with lines such as
//
//   epoch: 1 step: 20, loss is 2.3025
//   { Epoch:[  1/  2], step:[   20/  100], loss: 2.302, per_step_time: 812ms }
#include <charconv>

#include "tracemill/plugin.hpp"

namespace {

using namespace tracemill;

constexpr ProblemKind log_missing{"loss_log_missing", Severity::note};
constexpr ProblemKind log_cut_short{"loss_log_cut_short", Severity::damage};
constexpr ProblemKind line_unreadable{"loss_log_line_unreadable", Severity::damage};

constexpr std::size_t max_line_bytes = std::size_t{16} << 20;

struct Loss {
  std::int64_t step = 0;
  double loss = 0;

  static RecordType describe() {
    return Describe<Loss>("logged_loss").column("step", &Loss::step).column("loss", &Loss::loss);
  }
};

/// What follows the first `label` that starts a word.
std::optional<std::string_view> after(std::string_view line, std::string_view label) {
  for (auto at = line.find(label); at != std::string_view::npos; at = line.find(label, at + 1)) {
    if (at == 0 || line[at - 1] == ' ') return line.substr(at + label.size());
  }
  return std::nullopt;
}

template <class Number>
bool read_number(std::string_view text, Number& number) {
  text.remove_prefix(std::min(text.find_first_not_of(" ["), text.size()));
  return std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc();
}

class LossLogReader {
 public:
  explicit LossLogReader(Context& context)
      : context_(context), name_(context.options().text("file")) {}

  Routine finish() {
    const std::vector<InputFile>& files = context_.capture().files;
    const auto file = std::ranges::find(files, name_, &InputFile::name);
    if (file == files.end()) {
      context_.report(log_missing, place(), "the capture has no such log");
      co_return;
    }
    const Source& log = context_.open_text(*file);
    std::string piece(context_.piece_size(), '\0');
    for (std::uint64_t offset = 0; offset < log.size(); offset += piece.size()) {
      unfinished_.append(piece, 0, log.read(offset, piece));
      context_.emit(take_whole_lines());
      co_yield Pause::until_room;
    }
    if (!unfinished_.empty()) {
      ++line_number_;
      context_.report(log_cut_short, place(), "ends inside a line; kept the lines before it");
    }
  }

 private:
  Place place() const { return {.file = name_, .line = line_number_}; }

  std::vector<Loss> take_whole_lines() {
    std::vector<Loss> losses;
    std::string_view rest = unfinished_;
    for (auto end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
      ++line_number_;
      if (const std::optional<Loss> loss = parse(rest.substr(0, end))) losses.push_back(*loss);
      rest.remove_prefix(end + 1);
    }
    if (rest.size() > max_line_bytes) throw InputError(place(), "the next line is over 16 MiB");
    unfinished_.erase(0, unfinished_.size() - rest.size());
    return losses;
  }

  std::optional<Loss> parse(std::string_view line) const {
    const auto step = after(line, "step:");
    const auto loss = after(line, "loss:") ? after(line, "loss:") : after(line, "loss is");
    if (!step || !loss) return std::nullopt;  // a log holds much else
    Loss record;
    if (read_number(*step, record.step) && read_number(*loss, record.loss)) return record;
    context_.report(line_unreadable, place(),
                    "the step or the loss is no number; skipped the line");
    return std::nullopt;
  }

  Context& context_;
  std::string name_;
  std::string unfinished_;
  std::uint64_t line_number_ = 0;
};

void register_stages(Registry& registry) {
  registry
      .add<LossLogReader>("loss_log_reader", Scope::capture, "Reads each step's loss from a log.")
      .output<Loss>("a row for each line that has a step and a loss")
      .option({.name = "file", .fallback = "loss.log", .help = "the log's path in the capture"});
}

}  // namespace

TRACEMILL_PLUGIN(register_stages)
