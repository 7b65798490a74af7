#include "tracemill/routine.hpp"

#include <memory>
#include <stdexcept>

#include "tests/support/check.hpp"

namespace tracemill {
namespace {

Routine fail_after_a_pause(const std::shared_ptr<int>* shared) {
  const std::shared_ptr<int> local = *shared;
  co_yield Pause::until_room;
  throw std::runtime_error("damaged");
}

Routine run_the_failing_one(const std::shared_ptr<int>* shared) {
  Routine inner = fail_after_a_pause(shared);
  co_yield inner;
}

TEST_CASE("a routine that throws passes the error on, and its locals die once") {
  const auto shared = std::make_shared<int>();
  const auto keeper = shared;  // NOLINT: so that a second death shows in the count
  for (const auto start : {fail_after_a_pause, run_the_failing_one}) {
    {
      Routine routine = start(&shared);
      CHECK(routine.advance() == Pause::until_room);
      CHECK(shared.use_count() == 3);
      CHECK_THROWS_WITH(static_cast<void>(routine.advance()), "damaged");
    }
    CHECK(keeper.use_count() == 2);
  }
}

}  // namespace
}  // namespace tracemill
