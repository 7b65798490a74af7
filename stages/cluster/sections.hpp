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

/// An index of `Content` by group and step.
template <class Content>
class Sections {
 public:
  struct Section {
    const Group* group = nullptr;
    std::string hash;
    std::int64_t step = 0;
    Content content;
  };

  void add(const Batch<GroupMember>& members) { groups_.add(members); }

  void fill_in_seats() { groups_.fill_in_seats(); }

  Content& at(Symbol hash, std::int64_t step, int rank) {
    const Group* group = &groups_.seen(hash, rank);
    Section& section = sections_[{group, step}];
    if (section.group == nullptr) section = {group, std::string(hash.view()), step};
    return section.content;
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
