// What earlier versions stored, from tests/fixtures/.
#include <numeric>

#include "engine/files/file.hpp"
#include "engine/store/batch_codec.hpp"
#include "proto/manifest.pb.h"
#include "stages/digest/digest_record.hpp"
#include "stages/history/names.hpp"
#include "stages/history/publish.hpp"
#include "tests/support/check.hpp"
#include "tests/support/command.hpp"

namespace tracemill::history::test {
namespace {

constexpr double first_night_ms = 9.164672;
constexpr double last_night_ms = 10.173022;

std::string version_1(const std::string& name) {
  return tracemill::test::built_file("stored_fixtures/version_1/" + name);
}

/// False if a field was renumbered or removed.
template <class Message>
bool is_fully_understood(Message message) {
  const std::size_t size = message.ByteSizeLong();
  message.DiscardUnknownFields();
  return message.ByteSizeLong() == size;
}

TEST_CASE("a store of version 1 takes another night") {
  const tracemill::test::Folder folder;
  folder.write("history.db", engine::read_file(version_1("history.db")));
  Store store(folder.path());
  const std::vector<RecordedNight> nights = store.nights("job");
  REQUIRE(nights.size() == 3);
  CHECK(*nights[0].step_time_ms == doctest::Approx(first_night_ms));
  CHECK(nights[1].failed());
  CHECK(nights[1].remark == "the run failed.");
  CHECK(utc_date(nights[0].captured_ns.value()) == "2025-10-01");
  CHECK(nights[2].verdict == "slower");

  const std::string path = version_1("out/" + std::string(run_profile_path));
  Night again{"2025-10-04", parse_run_profile(engine::read_file(path), path)};
  CHECK(is_fully_understood(again.profile));
  CHECK(store.record("job", again, folder.path("out"), 2).regression.repeats == "2025-10-03");
  again.profile.set_captured_ns(again.profile.captured_ns() + 1);
  const Regression regression = store.record("job", again, folder.path("out"), 2).regression;
  CHECK(regression.notes.empty());
  CHECK(regression.change->baseline_ms() == doctest::Approx(first_night_ms));
  CHECK(regression.change->causes.at(0).item.name == "MatMulV2");
  CHECK(regression.standing->since == "2025-10-03");
  CHECK(regression.memory->baseline_bytes == 3'473'932'288);
  CHECK(regression.recurring.at(0).name == "node1");
  publish_index(store);
  CHECK_CONTAINS(folder.read("index.html"), "2025-10-01");
}

TEST_CASE("an output folder of version 1 can be compared, and its digests read") {
  const auto compared =
      tracemill::test::run_tracemill({"compare", version_1("out"), version_1("out")});
  CHECK_CONTAINS(compared.out, "Unchanged (+0.0%): a step takes 10.17 ms");

  SymbolPool symbols;
  std::vector<Nanoseconds> step_times;
  int manifests = 0;
  for (const std::string& path : engine::list_folder(version_1("out/.tracemill/captures"))) {
    const std::string bytes = engine::read_file(path);
    if (path.ends_with(".manifest")) {
      stored::Manifest manifest;
      CHECK((manifest.ParseFromString(bytes) && is_fully_understood(manifest)));
      ++manifests;
      continue;
    }
    // One batch, after its length.
    const Batch<DigestRecord> records(engine::decode_batch(bytes.substr(sizeof(std::uint64_t)),
                                                           &record_type<DigestRecord>(), symbols));
    REQUIRE(records.size() == 1);
    const digest::Digest& digest = *records[0].digest;
    CHECK(is_fully_understood(digest));
    CHECK(digest.identity().host() == "node" + std::to_string(digest.identity().rank()));
    CHECK(digest.operator_types(0).type() == "MatMulV2");
    for (const digest::Step& step : digest.steps()) step_times.push_back(step_time(step));
  }
  CHECK(manifests == 2);
  REQUIRE(step_times.size() == 6);
  CHECK(std::reduce(step_times.begin(), step_times.end()) / 6e6 == doctest::Approx(last_night_ms));
}

}  // namespace
}  // namespace tracemill::history::test
