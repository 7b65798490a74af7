// The problems that several readers report.
#pragma once

#include <string>

#include "tracemill/csv_reader.hpp"
#include "tracemill/problem.hpp"

namespace tracemill {

inline constexpr ProblemKind not_utf8{"invalid_utf8", Severity::note};
constexpr const char* not_utf8_message = "replaced bytes that are not UTF-8";

}  // namespace tracemill

namespace tracemill::csv {

inline constexpr ProblemKind empty_file{"csv_empty", Severity::damage};
inline constexpr ProblemKind cut_short{"csv_cut_short", Severity::damage};
inline constexpr ProblemKind missing_column{"csv_missing_column", Severity::damage};
inline constexpr ProblemKind malformed_row{"csv_malformed_row", Severity::damage};
inline constexpr ProblemKind rounded_time{"csv_rounded_time", Severity::damage};

inline constexpr ProblemKind no_rows{"csv_no_rows", Severity::note};
inline constexpr ProblemKind no_final_newline{"csv_no_final_newline", Severity::note};
inline constexpr ProblemKind respelled{"csv_respelled", Severity::note};
inline constexpr ProblemKind invalid_utf8{"csv_invalid_utf8", Severity::note};

constexpr const char* invalid_utf8_message = "has bytes that are not UTF-8; replaced them";

inline InputError row_too_long(const std::string& file, std::uint64_t line) {
  return {{file, line},
          "has a row longer than the limit of " + std::to_string(max_csv_row_bytes >> 20) + " MiB"};
}

}  // namespace tracemill::csv
