#include "stages/cluster/records.hpp"

#include <bit>
#include <cstring>
#include <utility>

#include "stages/cluster/packing.hpp"
#include "stages/communication/stored.hpp"

namespace tracemill::cluster {
namespace {

using communication::require_whole;

constexpr std::uint32_t block_mark = 0xFFFFFFFE;

/// Reads blocks that were stored before ClusterBlock: numbers, and texts after their lengths.
class EarlyBlock {
 public:
  explicit EarlyBlock(std::string_view bytes) : left_(bytes) {}

  static bool is_one(std::string_view bytes) { return bytes.size() > 3 && bytes[3] == 0; }

  template <class List>
  Block<List> read(Interner& intern) {
    Block<List> block{.group = intern(text()), .step = number<std::int64_t>()};
    List list;
    while (!left_.empty()) read_item(list);
    block.items = std::move(list).packed();
    return block;
  }

 private:
  static_assert(std::endian::native == std::endian::little);

  void read_item(OperatorPacking& list) {
    const std::string_view name = text();
    list.add(name, text());
  }

  void read_item(LinkPacking& list) {
    list.add({.row = text(),
              .is_total = number<std::uint8_t>() != 0,
              .source = number<std::uint32_t>(),
              .target = number<std::uint32_t>(),
              .transport = text(),
              .operator_name = text(),
              .size_mb = number<double>(),
              .transit_ms = number<double>()});
  }

  std::string_view text() { return take(number<std::uint32_t>()); }

  template <class Number>
  Number number() {
    Number read{};
    std::memcpy(&read, take(sizeof read).data(), sizeof read);
    return read;
  }

  std::string_view take(std::size_t size) {
    require_whole(size <= left_.size());
    return std::exchange(left_, left_.substr(size)).substr(0, size);
  }

  std::string_view left_;
};

template <class List>
std::string encode(const Block<List>& block) {
  stored::ClusterBlock message;
  message.set_mark(block_mark);
  message.set_group(std::string(block.group.view()));
  message.set_step(block.step);
  message.set_items(block.items);
  return message.SerializeAsString();
}

template <class List>
Block<List> decode(std::string_view bytes, Interner& intern) {
  if (EarlyBlock::is_one(bytes)) return EarlyBlock(bytes).read<List>(intern);
  stored::ClusterBlock message;
  communication::parse_stored(bytes, message);
  require_whole(message.mark() >= block_mark);
  return {intern(message.group()), message.step(), std::move(*message.mutable_items())};
}

}  // namespace

RecordType GroupMember::describe() {
  return Describe<GroupMember>("group_member")
      .column("group", &GroupMember::group, "the group's hash")
      .column("point_to_point", &GroupMember::point_to_point, "0 for collectives")
      .column("position", &GroupMember::position, "the rank's number within the group")
      .column("id", &GroupMember::id, "from parallel_group_info")
      .column("name", &GroupMember::name, "from parallel_group_info, such as dp")
      .column("declared_ranks", &GroupMember::declared_ranks, "from parallel_group_info");
}

template <class List>
RecordType Block<List>::describe() {
  return Describe<Block>(List::block_name)
      .column("group", &Block::group, "the group's hash")
      .column("step", &Block::step)
      .codec(encode<List>, decode<List>);
}

template struct Block<OperatorPacking>;
template struct Block<LinkPacking>;

}  // namespace tracemill::cluster
