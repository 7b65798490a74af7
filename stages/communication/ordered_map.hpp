#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

namespace tracemill::communication {

/// A hash map that lists its entries in the order of their insertion, as a JSON object does.
template <class Key, class Mapped>
class OrderedMap {
 public:
  using Entry = std::pair<Key, Mapped>;

  /// The reference lasts until the next insertion.
  Mapped& operator[](const Key& key) {
    const std::size_t place = place_of(key);
    if (place == entries_.size()) entries_.emplace_back(key, Mapped());
    return entries_[place].second;
  }

  bool empty() const { return entries_.empty(); }
  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

 private:
  /// Most of these maps stay tiny, and searching them is faster than building their index.
  static constexpr std::size_t most_searched = 8;

  std::size_t place_of(const Key& key) {
    if (entries_.size() <= most_searched) {
      return std::ranges::find(entries_, key, &Entry::first) - entries_.begin();
    }
    while (places_.size() < entries_.size()) {
      places_.emplace(entries_[places_.size()].first, places_.size());
    }
    return places_.try_emplace(key, entries_.size()).first->second;
  }

  absl::flat_hash_map<Key, std::size_t> places_;
  std::vector<Entry> entries_;
};

}  // namespace tracemill::communication
