// Blocks arrive rank by rank, and the cluster files go group by group. In between they lie in a
// scratch file, and memory holds only where.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "stages/cluster/groups.hpp"
#include "tracemill/context.hpp"

namespace tracemill::cluster {

/// Bytes that one rank has in the scratch file.
struct Extent {
  std::uint64_t offset = 0;
  std::uint32_t size = 0;
  int rank = 0;
};

/// The scratch file, which takes many small blocks in few writes.
class Spool {
 public:
  Spool(const Context& context, std::string name) : context_(context), name_(std::move(name)) {}

  /// Returns the offset of `bytes`.
  std::uint64_t add(std::string_view bytes);
  void flush();
  /// What has been flushed. There must be some.
  const Source& source() const { return file_->source(); }

 private:
  const Context& context_;
  std::string name_;
  ScratchFile* file_ = nullptr;
  std::string waiting_;
  std::uint64_t size_ = 0;
};

/// Extents in any order, loaded with as few reads as their layout allows.
class Gathered {
 public:
  Gathered(const Source& scratch, std::span<const Extent> extents);

  std::string_view operator[](std::size_t index) const { return views_[index]; }

 private:
  std::unique_ptr<char[]> bytes_;
  std::vector<std::string_view> views_;
};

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
