#include "stages/kernels/mindinsight.hpp"

#include <array>
#include <cstdlib>

#include <fmt/core.h>

#include "tracemill/ascend/capture.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::mindinsight {

bool has_tables(const Capture& capture) {
  return !capture.superseded && lacks<Supply::results>(capture);
}

CsvOutput table(const Context& context, std::string_view prefix, std::string_view suffix,
                std::string header) {
  return {context, CsvOutput::Folder::job,
          fmt::format("profiler/{}{}{}", prefix, context.capture().rank, suffix),
          std::move(header)};
}

void write_milliseconds(CsvWriter& writer, Nanoseconds time) {
  constexpr auto per_millisecond = static_cast<Nanoseconds>(nanoseconds_per_millisecond);
  std::array<char, 2 * max_number_length> text;
  char* point = text.data();
  if (time < 0) *point++ = '-';
  point = write_integer(point, std::abs(time / per_millisecond));
  // The added 1 keeps the fraction's leading zeros, and makes way for the point.
  char* end = write_integer(point, per_millisecond + std::abs(time % per_millisecond));
  *point = '.';
  while (end[-1] == '0' && end - point > 2) --end;
  writer.raw({text.data(), end});
}

}  // namespace tracemill::mindinsight
