// What discovery takes from names, and what it declines to read.
#include <zstd.h>

#include "tests/stages/captures/discovered.hpp"

namespace tracemill::test {
namespace {

TEST_CASE("a capture that names no host has the one in its folder's name") {
  const auto host_of = [](const std::string& folder, const std::string& info = "{}") {
    const Inputs inputs;
    inputs.add(folder, {"ASCEND_PROFILER_OUTPUT/kernel_details.csv"});
    inputs.write("in/" + folder + "/profiler_info_0.json", info);
    return inputs.only_capture().capture.host;
  };
  CHECK(host_of("node0_41035_20251009020000000_ascend_ms") == "node0");
  CHECK(host_of("job-worker-1.a_b_7_20231009020000.123_ascend_pt") == "job-worker-1.a_b");
  CHECK(host_of("frank2_7_20251009020000_ascend_pt") == "frank2");
  CHECK(host_of("node0_7_20251009020000_ascend_pt", R"({"hostname": "real"})") == "real");
  CHECK(host_of("dp0_tp1_rank1_7_20251009020000_ascend_pt") == "");
  CHECK(host_of("worker_0_20251009020000_ascend_pt") == "");
  CHECK(host_of("worker_20251009020000_ascend_pt") == "");
  CHECK(host_of("node0_7_20251009020000") == "");
}

TEST_CASE("an archive is named, unless it is unpacked or far from any capture") {
  const Inputs inputs;
  inputs.add("", {"job.TAR.GZ"});
  CHECK_THROWS_WITH_AS(inputs.discover({"in/job.TAR.GZ"}),
                       doctest::Contains("job.TAR.GZ is an archive; unpack it"), UsageError);
  CHECK_THROWS_WITH(inputs.discover(), doctest::Contains("job.TAR.GZ: is an archive"));

  inputs.add_rank("job/a", 0);
  inputs.add("data", {"train-0.tar"});
  CHECK(lines_of(inputs.discover().problems) == "");
  inputs.add("job", {"b.zip", "c.tgz"});
  inputs.add("node1", {"w_ascend_pt.tar"});
  const std::string lines = lines_of(inputs.discover().problems);
  CHECK_CONTAINS(lines,
                 "job/b.zip: is an archive, which is not read; if it holds captures, unpack it and "
                 "run again (and 1 more)");
  CHECK_CONTAINS(lines, "node1/w_ascend_pt.tar: is an archive");
}

TEST_CASE("a small kind of file that is huge is refused by its limit, and no stage gets it") {
  const std::string text = std::string(9 << 20, ' ') + "{}";
  std::string packed(1 << 16, '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1));
  const Inputs inputs;
  inputs.add("a", {"PROF_1/mindstudio_profiler_output/op_summary.csv"});
  for (const std::string name : {"profiler_info_5.json.zst", "profiler_metadata.json",
                                 "PROF_1/host/info.json", "PROF_1/host/start_info"}) {
    inputs.write("in/a/" + name, packed);
  }
  const FoundCapture found = inputs.only_capture();
  CHECK(found.capture.rank == 5);
  CHECK(found.problems.size() == 4);
  CHECK_CONTAINS(lines_of(found.problems),
                 "damage profiler_info_5.json.zst: is larger than the limit of 2 MiB");
  CHECK_CONTAINS(lines_of(found.problems), "metadata.json: is larger than the limit of 8 MiB");
  CHECK(found.capture.files_of("").size() == 4);
}

}  // namespace
}  // namespace tracemill::test
