#include "stages/model/near_search.hpp"

#include <vector>

#include <rapidcheck.h>

#include "tests/support/check.hpp"

namespace tracemill::test {
namespace {

TEST_CASE("a near search finds what a binary search does, in any order of keys") {
  const auto small_numbers = rc::gen::container<std::vector<int>>(rc::gen::inRange(0, 40));
  CHECK(rc::check([&] {
    std::vector<int> list = *small_numbers;
    std::ranges::sort(list);
    model::NearSearch search;
    for (const int key : *small_numbers) {
      RC_ASSERT(search.lower_bound(list, key) == std::ranges::lower_bound(list, key));
    }
  }));
}

}  // namespace
}  // namespace tracemill::test
