#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>

namespace tracemill::model {

/// Searches one sorted list again and again. Streams come mostly in order of time, so each answer
/// lies just past the one before, where a binary search would look last. For one thread.
class NearSearch {
 public:
  /// As std::ranges::lower_bound.
  template <class List, class Key, class Projection = std::identity>
  auto lower_bound(List& list, const Key& key, Projection key_of = {}) {
    constexpr std::size_t reach = 8;
    const auto is_before = [&](std::size_t at) {
      return at < list.size() && std::invoke(key_of, list[at]) < key;
    };
    if ((last_ == 0 || is_before(last_ - 1)) && !is_before(last_ + reach)) {
      while (is_before(last_)) ++last_;
    } else {
      last_ = std::ranges::lower_bound(list, key, {}, key_of) - list.begin();
    }
    return list.begin() + last_;
  }

 private:
  std::size_t last_ = 0;
};

}  // namespace tracemill::model
