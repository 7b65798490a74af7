#include <algorithm>
#include <utility>
#include <vector>

#include <rapidcheck.h>

#include "stages/timeline/call_tree.hpp"
#include "tests/support/check.hpp"

namespace tracemill::test {
namespace {

using tracemill::timeline::SpanNest;

TEST_CASE("a nest finds the last span that holds another, however they overlap") {
  CHECK(rc::check([] {
    std::vector<std::pair<Nanoseconds, Nanoseconds>> spans(*rc::gen::inRange(0, 80));
    for (auto& [start, end] : spans) {
      start = *rc::gen::inRange(0, 40);
      end = start + *rc::gen::inRange(0, 60);
    }
    std::ranges::stable_sort(spans, {}, [](const auto& span) { return span.first; });
    SpanNest nest;
    for (std::uint32_t number = 0; number < spans.size(); ++number) {
      nest.add(spans[number].first, spans[number].second, number);
    }
    const Nanoseconds start = *rc::gen::inRange(0, 45);
    for (Nanoseconds end = start; end < 100; ++end) {
      std::uint32_t last = SpanNest::none;
      for (std::uint32_t number = 0; number < spans.size(); ++number) {
        if (spans[number].first <= start && end <= spans[number].second) last = number;
      }
      RC_ASSERT(nest.holder(start, end) == last);
    }
  }));
}

}  // namespace
}  // namespace tracemill::test
