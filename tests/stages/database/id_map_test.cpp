#include "stages/database/id_map.hpp"

#include "tests/support/check.hpp"

namespace tracemill::test {
namespace {

TEST_CASE("ids of any size keep their first value, also once the counted ones have passed them") {
  database::IdMap<std::int64_t> map;
  const std::vector<std::int64_t> odd_ids{-1, 5000, INT64_MAX, INT64_MIN};
  for (const std::int64_t id : odd_ids) CHECK(map.add(id, id));
  int refused = 0;
  for (std::int64_t id = 0; id < 6000; id += 2) refused += map.add(id, 7) ? 0 : 1;

  CHECK(refused == 1);
  for (const std::int64_t id : odd_ids) CHECK(*map.find(id) == id);
  CHECK(*map.find(5002) == 7);
  CHECK(map.find(5001) == nullptr);
}

}  // namespace
}  // namespace tracemill::test
