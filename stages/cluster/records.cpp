#include "stages/cluster/records.hpp"

#include <bit>
#include <stdexcept>

namespace tracemill::cluster {
namespace {

static_assert(std::endian::native == std::endian::little, "blocks are stored little-endian");

template <class Number>
void pack_number(std::string& out, Number number) {
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

void pack_text(std::string& out, std::string_view text) {
  pack_number(out, static_cast<std::uint32_t>(text.size()));
  out.append(text);
}

template <class Item>
std::string encode(const Block<Item>& block) {
  std::string out;
  pack_text(out, block.group.view());
  pack_number(out, block.step);
  out.append(block.items);
  return out;
}

template <class Item>
Block<Item> decode(std::string_view bytes, Interner& intern) {
  Unpacker in(bytes);
  return {intern(in.text()), in.number<std::int64_t>(), std::string(in.rest())};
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

template <class Item>
RecordType Block<Item>::describe() {
  return Describe<Block>(Item::block_name)
      .column("group", &Block::group, "the group's hash")
      .column("step", &Block::step)
      .codec(encode<Item>, decode<Item>);
}

template struct Block<PackedOperator>;
template struct Block<PackedLink>;

std::string_view Unpacker::take(std::size_t size) {
  if (size > left_.size()) {
    throw std::runtime_error("stored communication records are damaged; run again with --force");
  }
  const std::string_view taken = left_.substr(0, size);
  left_.remove_prefix(size);
  return taken;
}

void PackedOperator::pack(std::string& out) const {
  pack_text(out, name);
  pack_text(out, json);
}

PackedOperator PackedOperator::unpack(Unpacker& in) {
  return {in.text(), in.text()};
}

void PackedLink::pack(std::string& out) const {
  pack_text(out, row);
  pack_number<std::uint8_t>(out, is_total ? 1 : 0);
  pack_number(out, source);
  pack_number(out, target);
  pack_text(out, transport);
  pack_text(out, operator_name);
  pack_number(out, size_mb);
  pack_number(out, transit_ms);
}

PackedLink PackedLink::unpack(Unpacker& in) {
  return {.row = in.text(),
          .is_total = in.number<std::uint8_t>() != 0,
          .source = in.number<std::uint32_t>(),
          .target = in.number<std::uint32_t>(),
          .transport = in.text(),
          .operator_name = in.text(),
          .size_mb = in.number<double>(),
          .transit_ms = in.number<double>()};
}

}  // namespace tracemill::cluster
