// Turns communication files into records, a piece at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "stages/communication/scanner.hpp"
#include "tracemill/ascend/communication.hpp"
#include "tracemill/context.hpp"
#include "tracemill/routine.hpp"

namespace tracemill::communication {

struct PieceText {
  /// The parser may read this many bytes past the end.
  static constexpr std::size_t padding = 64;

  const Source* source = nullptr;
  std::uint64_t offset = 0;
  std::string_view text;
  PiecePlace place;
};

/// The first occurrence of a problem, and the number of all.
struct Occurrences {
  std::uint64_t count = 0;
  std::uint64_t byte = 0;
  std::string message;
};

/// A piece does not know the heading that it starts under, so its records have no steps yet.
template <class Record>
struct Piece {
  struct Heading {
    std::size_t first_record = 0;
    std::optional<std::int64_t> step;  // empty in a class's heading
    bool point_to_point = false;
  };

  std::vector<Record> records;
  std::vector<Heading> headings;
  Occurrences malformed;
  Occurrences replaced_bytes;
  std::optional<std::uint64_t> cut_at;  // where the whole records end, in a file cut short
};

/// They give the same results, and the first is quicker on records that are spelled as usual.
enum class Method { usual_first, general };

/// For CommunicationOperator and LinkTransfer. Throws InputError for input past a limit.
template <class Record>
Piece<Record> decode_piece(const PieceText& piece, SymbolPool& symbols,
                           Method method = Method::usual_first);

template <class Record>
using TakeRecords = std::function<void(std::vector<Record>&& records)>;

/// Reads the capture's files of one role, parsing pieces in parallel and reporting their problems.
/// `take` gets the records in order, as one of the stage's own calls.
template <class Record>
Routine read_files(const Context& context, std::string_view file_role, TakeRecords<Record> take);

}  // namespace tracemill::communication
