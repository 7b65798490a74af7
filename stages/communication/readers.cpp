#include <algorithm>
#include <memory>

#include "stages/communication/decoder.hpp"
#include "stages/communication/register.hpp"
#include "stages/formats/problems.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::communication {
namespace {

constexpr ProblemKind cut_short{"communication_cut_short", Severity::damage};
constexpr ProblemKind malformed_record{"communication_malformed_record", Severity::damage};

constexpr std::size_t max_bytes_between_records = std::size_t{256} << 20;

struct OwnedText {
  std::shared_ptr<char[]> bytes;
  PieceText piece;
};

/// The piece that starts at `offset`, and ends before a record's key or with the file.
OwnedText read_piece(const Source& source, std::uint64_t offset, std::size_t wanted) {
  for (;; wanted = std::min(wanted * 2, max_bytes_between_records)) {
    const bool last = source.size() - offset <= wanted;
    const std::size_t room = last ? source.size() - offset : wanted;
    std::shared_ptr<char[]> bytes(new char[room + PieceText::padding]);
    std::string_view text(bytes.get(), source.read(offset, {bytes.get(), room}));
    std::fill_n(bytes.get() + text.size(), PieceText::padding, ' ');
    const std::size_t end = last ? text.size() : last_record_start(text);
    // The decoder refuses an oversized record, so there is no need to find its end.
    if (last || end > 0 || oversized_record(text)) {
      if (end > 0) text = text.substr(0, end);
      return {std::move(bytes), {&source, offset, text, {.first = offset == 0, .last = last}}};
    }
    if (wanted >= max_bytes_between_records) {
      throw InputError({.file = source.name(), .byte = offset},
                       "no record starts within the limit of 256 MiB from here");
    }
  }
}

/// Shared with its deferred calls, which can outlive a `read` that throws.
template <class Record>
class FileReader : public std::enable_shared_from_this<FileReader<Record>> {
 public:
  FileReader(const Context& context, const InputFile& file, const TakeRecords<Record>& take)
      : context_(context), file_(file), take_(take) {}

  Routine read() {
    const Source& source = context_.open_text(file_);
    std::uint64_t offset = 0;
    for (bool last = false; !last;) {
      OwnedText text = read_piece(source, offset, context_.piece_size());
      if (offset == 0) has_headings_ = starts_with_heading(text.piece.text);
      text.piece.place.has_headings = has_headings_;
      offset += text.piece.text.size();
      last = text.piece.place.last;
      context_.defer([&symbols = context_.symbols(),
                      text = std::move(text)] { return decode_piece<Record>(text.piece, symbols); },
                     [self = this->shared_from_this()](Piece<Record>&& piece) {
                       self->accept(std::move(piece));
                     });
      co_yield Pause::until_room;
    }
    co_yield Pause::until_settled;
    if (cut_at_) report_cut(source.size());
  }

 private:
  void accept(Piece<Record>&& piece) {
    if (has_headings_) apply_headings(piece);
    report(malformed_record, piece.malformed);
    piece.replaced_bytes.message = not_utf8_message;
    report(not_utf8, piece.replaced_bytes);
    cut_at_ = piece.cut_at;
    kept_ += piece.records.size();
    take_(std::move(piece.records));
  }

  void apply_headings(Piece<Record>& piece) {
    auto next = piece.records.begin();
    const auto apply_up_to = [&](std::size_t end) {
      for (; next != piece.records.begin() + end; ++next) {
        next->step = step_;
        // MindSpore files hcom_send under "collective", so the name counts too.
        next->point_to_point = next->point_to_point || point_to_point_;
      }
    };
    for (const auto& heading : piece.headings) {
      apply_up_to(heading.first_record);
      step_ = heading.step.value_or(step_);
      point_to_point_ = heading.point_to_point;
    }
    apply_up_to(piece.records.size());
  }

  void report(const ProblemKind& kind, const Occurrences& found) const {
    if (found.count == 0) return;
    context_.report(kind, {.file = file_.name, .byte = found.byte}, found.message, found.count);
  }

  void report_cut(std::uint64_t size) const {
    const std::string kept =
        counted(kept_, std::is_same_v<Record, LinkTransfer> ? "link record" : "operator");
    context_.report(cut_short, {.file = file_.name, .byte = *cut_at_},
                    *cut_at_ == 0     ? "is empty"
                    : *cut_at_ < size ? "ends inside a record; kept " + kept
                                      : "ends before its closing brace; kept " + kept);
  }

  const Context& context_;
  const InputFile& file_;
  TakeRecords<Record> take_;
  bool has_headings_ = false;
  std::int64_t step_ = unknown_step;
  bool point_to_point_ = false;
  std::uint64_t kept_ = 0;
  std::optional<std::uint64_t> cut_at_;
};

template <class Record>
class JsonReader {
 public:
  explicit JsonReader(Context& context) : context_(context) {}

  Routine finish() {
    return read_files<Record>(
        context_,
        std::is_same_v<Record, LinkTransfer> ? role::communication_matrix : role::communication,
        [this](std::vector<Record>&& records) { context_.emit(std::move(records)); });
  }

 private:
  Context& context_;
};

}  // namespace

template <class Record>
Routine read_files(const Context& context, std::string_view file_role, TakeRecords<Record> take) {
  const std::vector<const InputFile*> files = context.capture().files_of(file_role);
  for (const InputFile* file : files) {
    const auto reader = std::make_shared<FileReader<Record>>(context, *file, take);
    Routine reading = reader->read();
    co_yield reading;
  }
}

template Routine read_files(const Context&, std::string_view, TakeRecords<CommunicationOperator>);
template Routine read_files(const Context&, std::string_view, TakeRecords<LinkTransfer>);

void register_readers(Registry& registry) {
  registry
      .add<JsonReader<CommunicationOperator>>(
          "communication_json_reader", Scope::capture,
          "Reads the operators of communication.json, msprof's or an analysed one.")
      .output<CommunicationOperator>("the operators, in step -1 unless the file numbers it");
  registry
      .add<JsonReader<LinkTransfer>>(
          "communication_matrix_json_reader", Scope::capture,
          "Reads the link records of communication_matrix.json, msprof's or an analysed one.")
      .output<LinkTransfer>(
          "a record for each operator and link, or an analysed capture's picks and totals");
}

}  // namespace tracemill::communication
