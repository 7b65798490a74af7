// Blocks arrive rank by rank, and the cluster files go group by group. In between they lie in a
// spool, and memory holds only where.
#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "stages/cluster/groups.hpp"
#include "tracemill/spool.hpp"

namespace tracemill::cluster {

/// Bytes that one rank has in the spool.
struct Extent {
  std::uint64_t offset = 0;
  std::uint32_t size = 0;
  int rank = 0;
};

/// The views point into `room`.
inline std::vector<std::string_view> gather(const Spool& spool, std::span<const Extent> extents,
                                            std::string& room) {
  std::vector<Spool::Extent> places;
  places.reserve(extents.size());
  for (const Extent& extent : extents) places.push_back({extent.offset, extent.size});
  return spool.gather(places, room);
}

/// The blocks of one group and step.
struct Section {
  const Group* group = nullptr;
  std::string hash;
  std::int64_t step = 0;
  std::vector<Extent> content;
};

class Sections {
 public:
  void add(const Batch<GroupMember>& members) { groups_.add(members); }

  void fill_in_seats() { groups_.fill_in_seats(); }

  template <class List>
  void spool(const Batch<Block<List>>& blocks, Spool& spool) {
    const int rank = blocks.origin()->rank;
    for (const Block<List>& block : blocks) {
      const Group* group = &groups_.seen(block.group, rank);
      Section& section = sections_[{group, block.step}];
      if (section.group == nullptr) section = {group, std::string(block.group.view()), block.step};
      section.content.push_back(
          {spool.add(block.items).offset, static_cast<std::uint32_t>(block.items.size()), rank});
    }
  }

  /// As the files nest them: groups with the same ranks share a key.
  std::vector<const Section*> in_order() const {
    std::vector<const Section*> order;
    order.reserve(sections_.size());
    for (const auto& [key, section] : sections_) order.push_back(&section);
    std::ranges::sort(order, {}, [](const Section* section) {
      return std::tie(section->group->ranks, section->step, section->hash);
    });
    return order;
  }

 private:
  Groups groups_;
  std::map<std::pair<const Group*, std::int64_t>, Section> sections_;
};

}  // namespace tracemill::cluster
