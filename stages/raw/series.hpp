// Reading a series: the slices of one name, which continue each other even within a record.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tracemill/context.hpp"

namespace tracemill::raw {

constexpr ProblemKind bad_record{"raw_bad_record", Severity::damage};
constexpr ProblemKind cut_record{"raw_cut_record", Severity::damage};
constexpr ProblemKind not_decoded{"raw_not_decoded", Severity::note};
constexpr ProblemKind unconfirmed{"raw_communication_unconfirmed", Severity::note};

/// The records of a series all have one size.
struct Layout {
  std::string_view series;
  std::size_t size = 0;
  std::uint16_t magic = 0;  // 0 if they have none
  std::size_t magic_at = 0;
};

namespace layout {

constexpr std::uint16_t host_magic = 0x5A5A;
constexpr std::uint16_t device_magic = 0x6BD3;

constexpr Layout calls{"api_event.data", 40, host_magic};
constexpr Layout tracks{"compact.task_track", 64, host_magic};
constexpr Layout nodes{"compact.node_basic_info", 64, host_magic};
constexpr Layout operators{"compact.hccl_op_info", 64, host_magic};
constexpr Layout id_width{"compact.expand_stream_spec", 64, host_magic};
constexpr Layout tensors{"additional.tensor_info", 256, host_magic};
constexpr Layout contexts{"additional.context_id_info", 256, host_magic};
constexpr Layout steps{"additional.hccl_info", 256, host_magic};
constexpr Layout hashes{"additional.hash_dic", 1};
constexpr Layout types{"additional.type_info_dic", 1};

constexpr Layout marks{"stars_soc", 64, device_magic, 2};
constexpr Layout counters{"ffts_profile", 128, device_magic, 2};
constexpr Layout scheduler{"ts_track", 40};
constexpr Layout frequencies{"lpmFreqConv", 888};

}  // namespace layout

/// Slices that follow each other with nothing lost between them.
struct Stretch {
  std::vector<const Source*> slices;
  std::uint64_t size = 0;
  bool is_unaging = false;

  std::string read(std::uint64_t offset, std::size_t count) const;
  Place place_of(std::uint64_t offset) const;
};

/// In reading order. Reports missing slices, wrong sizes and cut records, unless `quietly`.
std::vector<Stretch> find_stretches(const Context& context, const Layout& layout,
                                    bool quietly = false);

/// Where to report what concerns a series as a whole, whether or not it has a file.
Place place_of(const Capture& capture, const Layout& layout);

/// Goes through the records of one piece of a stretch.
class Record {
 public:
  struct Piece {
    const Stretch* stretch;
    std::uint64_t offset;
    std::size_t size;
  };

  Record(const Context& context, const Layout& layout, const Piece& piece);

  /// Reports and skips records with a wrong magic number.
  bool next();

  template <class T>
  T field(std::size_t at) const {
    static_assert(std::endian::native == std::endian::little);
    T value;
    std::memcpy(&value, bytes_.data() + start_ + at, sizeof value);
    return value;
  }
  std::uint8_t u8(std::size_t at) const { return field<std::uint8_t>(at); }
  std::uint16_t u16(std::size_t at) const { return field<std::uint16_t>(at); }
  std::uint32_t u32(std::size_t at) const { return field<std::uint32_t>(at); }
  std::uint64_t u64(std::size_t at) const { return field<std::uint64_t>(at); }

  /// Valid to the end of the piece.
  std::string_view bytes(std::size_t at, std::size_t size) const {
    return std::string_view(bytes_).substr(start_ + at, size);
  }

  /// The number of entries that the record says it has. Empty, and reported, above `most`.
  std::optional<std::uint32_t> count(std::size_t at, std::uint32_t most) const;

  bool is_unaging() const { return piece_.stretch->is_unaging; }
  Symbol intern(std::string_view text) { return intern_(text); }
  void report(const ProblemKind& kind, std::string message) const;

 private:
  const Context& context_;
  const Layout& layout_;
  Piece piece_;
  std::string bytes_;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  Interner intern_;
};

std::vector<Record::Piece> pieces_of(const std::vector<Stretch>& stretches, const Layout& layout,
                                     std::size_t piece_size);

/// Decodes pieces in parallel, a few at a time, and hands `take` their items in file order.
/// `decode` takes a Record, and returns an optional item. Each piece has its own copy of it.
template <class Decode, class Take>
void stream_series(const Context& context, const Layout& layout, const Decode& decode, Take take) {
  using Item = typename std::invoke_result_t<Decode, Record&>::value_type;
  constexpr std::size_t pieces_at_once = 16;
  const std::vector<Stretch> stretches = find_stretches(context, layout);
  const std::vector<Record::Piece> pieces = pieces_of(stretches, layout, context.piece_size());
  for (std::size_t first = 0; first < pieces.size(); first += pieces_at_once) {
    std::vector<std::vector<Item>> decoded(std::min(pieces_at_once, pieces.size() - first));
    context.parallel_for(decoded.size(), [&](std::size_t index) {
      const Record::Piece& piece = pieces[first + index];
      decoded[index].reserve(piece.size / layout.size);
      std::decay_t<Decode> own = decode;
      for (Record record(context, layout, piece); record.next();) {
        if (std::optional<Item> item = own(record)) decoded[index].push_back(std::move(*item));
      }
    });
    for (std::vector<Item>& items : decoded) {
      for (Item& item : items) take(std::move(item));
    }
  }
}

template <class Decode>
auto read_series(const Context& context, const Layout& layout, const Decode& decode) {
  using Item = typename std::invoke_result_t<Decode, Record&>::value_type;
  std::vector<Item> all;
  stream_series(context, layout, decode, [&all](Item&& item) { all.push_back(std::move(item)); });
  return all;
}

/// Lists, in a note, the capture's data files that no layout describes.
void note_other_series(const Context& context);

}  // namespace tracemill::raw
