#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <absl/container/flat_hash_map.h>

namespace tracemill::database {

/// Values by a table's ids. Those mostly count up from about 0, and then need no hashing.
template <class Value>
class IdMap {
 public:
  /// The first value for an id counts. Returns whether this is it.
  bool add(std::int64_t id, Value value) {
    constexpr std::int64_t places_per_value = 4;
    constexpr std::int64_t spare_places = 1024;
    if (find(id) != nullptr) return false;
    if (id < 0 || id >= places_per_value * ++count_ + spare_places) {
      return others_.emplace(id, value).second;
    }
    if (id >= std::ssize(counted_)) counted_.resize(id + 1);
    counted_[id] = value;
    return true;
  }

  /// Null for an unknown id.
  const Value* find(std::int64_t id) const {
    if (id >= 0 && id < std::ssize(counted_) && counted_[id]) return &*counted_[id];
    return others_.empty() ? nullptr : find_other(id);
  }

 private:
  [[gnu::noinline]] const Value* find_other(std::int64_t id) const {
    const auto found = others_.find(id);
    return found == others_.end() ? nullptr : &found->second;
  }

  std::int64_t count_ = 0;
  std::vector<std::optional<Value>> counted_;
  absl::flat_hash_map<std::int64_t, Value> others_;
};

}  // namespace tracemill::database
