#include "stages/cluster/matrix_rows.hpp"

#include <fmt/core.h>

#include "stages/communication/names.hpp"

namespace tracemill::cluster {
namespace {

void add_link(MatrixRow& row, std::pair<int, int> ends, const PackedLink& link) {
  std::optional<PackedLink>& sum = row[ends];
  if (!sum) {
    sum = link;
    return;
  }
  sum->size_mb += link.size_mb;
  sum->transit_ms += link.transit_ms;
}

}  // namespace

LeftOut merge_links(const Section& section, const Spool& spool,
                    const std::function<void(std::string_view, const MatrixRow&)>& take) {
  std::string room;
  google::protobuf::Arena arena;
  std::vector<const stored::LinkList*> blocks;
  blocks.reserve(section.content.size());
  for (const std::string_view items : gather(spool, section.content, room)) {
    auto* const list = google::protobuf::Arena::CreateMessage<stored::LinkList>(&arena);
    LinkPacking::unpack(items, *list);
    blocks.push_back(list);
  }
  LeftOut left_out;
  communication::OrderedMap<std::string_view, MatrixRow> rows;
  MatrixRow total;
  for (std::size_t block = 0; block < section.content.size(); ++block) {
    const int reporter = section.content[block].rank;
    for (int index = 0; index < blocks[block]->row_size(); ++index) {
      const PackedLink link = LinkPacking::at(*blocks[block], index);
      const auto source = section.group->seating.rank_at(link.source, reporter);
      const auto target = section.group->seating.rank_at(link.target, reporter);
      if (source && target) {
        add_link(rows[link.row], {*source, *target}, link);
        if (link.is_total) add_link(total, {*source, *target}, link);
      } else if (left_out.count++ == 0) {
        left_out.first = fmt::format(
            "left out rank {}'s link {}-{} in group {}: no rank of this job is known to be number "
            "{} there",
            reporter, link.source, link.target, section.hash, source ? link.target : link.source);
      }
    }
  }
  for (const auto& [name, row] : rows) take(name, row);
  if (!total.empty()) take(communication::field::total, total);
  return left_out;
}

}  // namespace tracemill::cluster
