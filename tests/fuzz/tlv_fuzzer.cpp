// Any bytes, read as a TLV file in each layout, give valid text and account for every byte read.
#include <cstdlib>

#include "stages/formats/op_range.hpp"
#include "tests/stages/timeline/memory_source.hpp"
#include "tracemill/text.hpp"

namespace {

using namespace tracemill;

/// Returns the number of records.
std::size_t read_all(const Source& source, op_range::Layout layout, std::size_t piece_size) {
  SymbolPool symbols;
  Interner intern(symbols);
  TlvSplitter splitter(source);
  std::size_t count = 0;
  while (const std::optional<TlvPiece> piece = splitter.next(piece_size)) {
    if (piece->offset + piece->bytes.size() != splitter.offset()) std::abort();
    for (TlvRecord record(*piece, op_range::fixed_size(layout)); record.next(); ++count) {
      if (!record.flaw().empty()) continue;
      const HostRange range = op_range::decode(record, layout, intern).range;
      if (!is_utf8(range.name.view()) || !is_utf8(range.args.view())) std::abort();
    }
  }
  return count;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using op_range::Layout;
  const test::timeline::MemorySource source(std::string(data, data + size));
  const std::size_t count = read_all(source, Layout::v27, size);
  if (read_all(source, Layout::v26, 1) != count) std::abort();
  if (read_all(source, Layout::v25, 100) != count) std::abort();
  return 0;
}
