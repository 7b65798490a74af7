// Any bytes, read as a timeline, give the same events in pieces as whole, and whatever is written
// of those events reads back without a flaw.
#include <cstdlib>
#include <deque>

#include "stages/formats/trace_file.hpp"
#include "stages/formats/trace_text.hpp"
#include "tests/stages/timeline/memory_source.hpp"

namespace {

using namespace tracemill;
using test::timeline::MemorySource;

class Reader {
 public:
  trace::Parsed read(std::string text, std::size_t piece_size) {
    const trace::File file(
        sources_.emplace_back(std::move(text)), symbols, [this](std::string_view repaired) {
          return Span(sources_.emplace_back(std::string(repaired)), 0, repaired.size());
        });
    trace::Parsed all;
    if (!file.first_position()) return all;
    const std::uint64_t size = sources_.back().size();
    trace::Piece piece{.end = *file.first_position()};
    while (piece.ending == trace::Piece::Ending::none) {
      piece = file.read(piece.end, std::min(piece.end + piece_size, size));
      all.events.insert(all.events.end(), piece.events.begin(), piece.events.end());
      all.flaws.insert(all.flaws.end(), piece.flaws.begin(), piece.flaws.end());
    }
    return all;
  }

  SymbolPool symbols;

 private:
  std::deque<MemorySource> sources_;
};

void check(const std::string& text) {
  constexpr auto spelling = trace::Spelling::original;
  Reader reader;
  trace::Parsed whole = reader.read(text, text.size());
  const trace::Parsed pieces = reader.read(text, 37);
  if (pieces.flaws.size() != whole.flaws.size()) std::abort();
  if (format_events(pieces.events, spelling) != format_events(whole.events, spelling)) std::abort();

  std::string written = "[" + format_events(whole.events, spelling);
  for (Event& event : whole.events) event.extra_args = reader.symbols.intern(R"({"added":1})");
  written += format_events(whole.events, spelling);
  for (Event& event : whole.events) event.name = reader.symbols.intern("\"renamed\"");
  written += format_events(whole.events, spelling) + "]";

  const trace::Parsed reread = reader.read(written, written.size());
  if (!reread.flaws.empty() || reread.events.size() != 3 * whole.events.size()) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    check(std::string(data, data + size));
  } catch (const InputError&) {
    return 0;  // past a stated limit
  }
  return 0;
}
