#include "engine/system/pager.hpp"

#include <fstream>
#include <numeric>
#include <optional>
#include <sstream>

#include "tests/support/check.hpp"
#include "tests/support/folder.hpp"
#include "tracemill/paged.hpp"

namespace tracemill::test {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;

bool maps_a_file_in(const Folder& folder) {
  std::stringstream mappings;
  mappings << std::ifstream("/proc/self/maps").rdbuf();
  return mappings.str().find(folder.path()) != std::string::npos;
}

TEST_CASE("a table beyond the budget lies in a file that has no name, and outlives the pager") {
  const Folder folder;
  std::optional<engine::Pager> pager(std::in_place, mebibyte, [&] { return folder.path("pages"); });
  PagedVector<int> table;
  for (int number = 0; number < 1'000'000; ++number) table.push_back(number);
  CHECK(maps_a_file_in(folder));
  CHECK(folder.list().empty());

  pager.reset();
  CHECK(std::accumulate(table.begin(), table.end(), std::int64_t{0}) == 499'999'500'000);
  table = PagedVector<int>();
  CHECK_FALSE(maps_a_file_in(folder));
}

TEST_CASE("tables stay on the heap while the budget has room, which freeing them gives back") {
  const Folder folder;
  engine::Pager pager(128 * mebibyte, [&] { return folder.path("pages"); });
  for (int round = 0; round < 3; ++round) {
    const PagedVector<char> first(8 * mebibyte);
    CHECK_FALSE(maps_a_file_in(folder));
    const PagedVector<char> second(8 * mebibyte);
    CHECK(maps_a_file_in(folder));
  }
}

TEST_CASE("a table that cannot be paged is an error that names the file and the cause") {
  const Folder folder;
  const std::string path = folder.path("gone/pages");
  engine::Pager pager(mebibyte, [&] { return std::string(path); });
  const std::string message =
      "cannot write the tables that exceed --memory to " + path + ": No such file or directory";
  CHECK_THROWS_WITH((void)PagedVector<char>(mebibyte), message.c_str());
}

}  // namespace
}  // namespace tracemill::test
