#include "stages/raw/series.hpp"

#include <array>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "stages/captures/file_name.hpp"
#include "stages/captures/tree.hpp"
#include "stages/raw/file_names.hpp"
#include "tracemill/discovery.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::raw {
namespace {

constexpr ProblemKind slice_lost{"raw_slice_missing", Severity::damage};
constexpr ProblemKind wrong_size{"raw_wrong_size", Severity::damage};

struct Slice {
  SliceName name;
  const InputFile* file = nullptr;  // null if only its .done twin is left
  const InputFile* twin = nullptr;
};

std::vector<Slice> slices_of(const Capture& capture, std::string_view series) {
  constexpr std::string_view done = ".done";
  std::vector<Slice> found;
  for (const InputFile& file : capture.files) {
    std::string_view path = captures::uncompressed_name(file.name);
    const bool is_twin = path.ends_with(done);
    if (is_twin) path.remove_suffix(done.size());
    if (!is_twin && file.role != role::raw_data) continue;
    const std::optional<SliceName> name = parse_slice_name(path);
    if (!name || name->series != series) continue;
    found.push_back({*name, is_twin ? nullptr : &file, is_twin ? &file : nullptr});
  }
  const auto order = [](const Slice& one) {
    return std::pair(!one.name.is_unaging, one.name.number);
  };
  std::ranges::stable_sort(found, {}, order);
  std::vector<Slice> slices;
  for (const Slice& slice : found) {
    if (slices.empty() || order(slices.back()) != order(slice)) slices.push_back(slice);
    if (slices.back().file == nullptr) slices.back().file = slice.file;
    if (slices.back().twin == nullptr) slices.back().twin = slice.twin;
  }
  return slices;
}

std::optional<std::int64_t> promised_size(const InputFile* twin) {
  constexpr std::string_view key = "filesize:";
  constexpr std::size_t enough = 256;
  if (twin == nullptr) return std::nullopt;
  const std::string text = read_small_text(*twin, enough);
  if (!text.starts_with(key)) return std::nullopt;
  return parse_integer(trim(split(text, '\n').front().substr(key.size())));
}

}  // namespace

std::string Stretch::read(std::uint64_t offset, std::size_t count) const {
  std::string bytes(count, '\0');
  std::size_t filled = 0;
  for (const Source* slice : slices) {
    if (filled == count) break;
    if (offset < slice->size()) filled += slice->read(offset, std::span(bytes).subspan(filled));
    offset -= std::min(offset, slice->size());
  }
  bytes.resize(filled);
  return bytes;
}

Place Stretch::place_of(std::uint64_t offset) const {
  auto slice = slices.begin();
  for (; slice + 1 != slices.end() && offset >= (*slice)->size(); ++slice) {
    offset -= (*slice)->size();
  }
  return {.file = (*slice)->name(), .byte = offset};
}

std::vector<Stretch> find_stretches(const Context& context, const Layout& layout, bool quietly) {
  const auto report = [&](const ProblemKind& kind, Place place, std::string message) {
    if (!quietly) context.report(kind, std::move(place), std::move(message));
  };
  std::vector<Stretch> stretches;
  SliceName previous{.is_unaging = true, .number = -1};
  bool continues = false;
  for (const auto& [name, file, twin] : slices_of(context.capture(), layout.series)) {
    const std::int64_t before = name.is_unaging == previous.is_unaging ? previous.number : -1;
    continues &= before >= 0 && name.number - 1 == before;
    previous = name;
    if (name.number - 1 != before) {
      report(slice_lost, {(file != nullptr ? file : twin)->name},
             fmt::format("slice {} before it is missing; kept the others", name.number - 1));
    }
    if (file == nullptr) {
      report(slice_lost, {twin->name}, "its slice is missing; kept the others");
      continues = false;
      continue;
    }
    const Source& source = context.open(*file);
    if (!continues) stretches.push_back({.is_unaging = name.is_unaging});
    stretches.back().slices.push_back(&source);
    stretches.back().size += source.size();
    const std::optional<std::int64_t> promised = promised_size(twin);
    continues = !promised || std::cmp_equal(*promised, source.size());
    if (continues) continue;
    report(wrong_size, {file->name},
           fmt::format("has {} where its .done file says {}; kept its whole records",
                       counted(source.size(), "byte"), promised.value_or(0)));
  }
  for (const Stretch& stretch : stretches) {
    const std::uint64_t rest = stretch.size % layout.size;
    if (rest == 0) continue;
    report(cut_record, stretch.place_of(stretch.size - rest),
           fmt::format("ends after {} of a record's {} bytes; kept the records before it", rest,
                       layout.size));
  }
  return stretches;
}

Place place_of(const Capture& capture, const Layout& layout) {
  for (const Slice& slice : slices_of(capture, layout.series)) {
    if (slice.file != nullptr) return {slice.file->name};
  }
  return {std::string(layout.series)};
}

std::vector<Record::Piece> pieces_of(const std::vector<Stretch>& stretches, const Layout& layout,
                                     std::size_t piece_size) {
  const std::uint64_t step = std::max<std::size_t>(piece_size / layout.size, 1) * layout.size;
  std::vector<Record::Piece> pieces;
  for (const Stretch& stretch : stretches) {
    for (std::uint64_t offset = 0; offset < stretch.size; offset += step) {
      pieces.push_back({&stretch, offset, std::min(step, stretch.size - offset)});
    }
  }
  return pieces;
}

Record::Record(const Context& context, const Layout& layout, const Piece& piece)
    : context_(context),
      layout_(layout),
      piece_(piece),
      bytes_(piece.stretch->read(piece.offset, piece.size)),
      intern_(context.symbols()) {}

bool Record::next() {
  while (end_ + layout_.size <= bytes_.size()) {
    start_ = std::exchange(end_, end_ + layout_.size);
    if (layout_.magic == 0 || u16(layout_.magic_at) == layout_.magic) return true;
    report(bad_record, fmt::format("skipped a record whose magic number is {:#06x}, not {:#06x}",
                                   u16(layout_.magic_at), layout_.magic));
  }
  return false;
}

std::optional<std::uint32_t> Record::count(std::size_t at, std::uint32_t most) const {
  if (u32(at) <= most) return u32(at);
  report(bad_record,
         fmt::format("skipped a record that counts {} entries but has room for {}", u32(at), most));
  return std::nullopt;
}

void Record::report(const ProblemKind& kind, std::string message) const {
  context_.report(kind, piece_.stretch->place_of(piece_.offset + start_), std::move(message));
}

void note_other_series(const Context& context) {
  using namespace layout;
  constexpr std::array decoded = {calls,   tracks,   nodes,     operators,  id_width,
                                  tensors, contexts, steps,     hashes,     types,
                                  marks,   counters, scheduler, frequencies};
  std::set<std::string> others;
  for (const InputFile* file : context.capture().files_of(role::raw_data)) {
    const std::optional<SliceName> name = parse_slice_name(file->name);
    const std::string_view series = name ? name->series : captures::base_name(file->name);
    // The vendor's export makes nothing of lpmInfoConv either.
    if (series == "lpmInfoConv" || std::ranges::count(decoded, series, &Layout::series) > 0)
      continue;
    others.emplace(series);
  }
  if (others.empty()) return;
  context.report(not_decoded, {},
                 fmt::format("left undecoded, as only msprof can read them: {}",
                             join(std::vector(others.begin(), others.end()), ", ")));
}

}  // namespace tracemill::raw
