#pragma once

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
    const auto [place, is_new] = places_.try_emplace(key, entries_.size());
    if (is_new) entries_.emplace_back(key, Mapped());
    return entries_[place->second].second;
  }

  bool empty() const { return entries_.empty(); }
  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

 private:
  absl::flat_hash_map<Key, std::size_t> places_;
  std::vector<Entry> entries_;
};

}  // namespace tracemill::communication
