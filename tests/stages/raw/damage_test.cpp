#include <algorithm>
#include <functional>

#include <fmt/core.h>
#include <rapidcheck.h>

#include "tests/stages/captures/discovered.hpp"
#include "tests/stages/raw/made_capture.hpp"

namespace tracemill::test {
namespace {

MadeCapture with_kernels(int count) {
  MadeCapture made;
  made.add_kernels(count);
  return made;
}

void add_first_kernels_tensors(MadeCapture& made) {
  made.add(MadeCapture::tensors, MadeCapture::host_record(256, 10000, 11).u32(32, 1));
}

void add_first_kernels_counters(MadeCapture& made) {
  made.add(MadeCapture::counters,
           MadeCapture::device_record(128, 40, 2, 0).u64(120, MadeCapture::device_tick(105)));
}

std::ptrdiff_t rows_in(const Decoded& decoded) {
  return std::ranges::count(decoded.kernels({"Name"}), '\n');
}

void check_damage(const MadeCapture& made, const std::string& problem, int kernels_left) {
  const Decoded decoded = made.decode();
  CHECK(decoded.status == 3);
  CHECK_CONTAINS(decoded.problems, "damage " + problem);
  CHECK(rows_in(decoded) == kernels_left);
}

TEST_CASE("damaged raw files are named, and their whole records kept") {
  MadeCapture made = with_kernels(40);
  const std::string marks = MadeCapture::marks;
  SUBCASE("a wrong magic number") {
    made.files[marks][130] = 0;
    check_damage(made, "raw_bad_record: " + marks + ", byte 128: skipped a record whose magic", 39);
  }
  SUBCASE("a cut at a record's end, which only the .done file shows") {
    made.files[marks + ".done"] = "filesize:5120\n";
    made.files[marks].resize(5120 - 128);
    check_damage(
        made, "raw_wrong_size: " + marks + ": has 4,992 bytes where its .done file says 5120", 39);
  }
  SUBCASE("a gap in the slices") {
    made.files["device_3/data/stars_soc.data.3.slice_2"] = made.files[marks].substr(256);
    made.files[marks].resize(128);
    check_damage(made, "raw_slice_missing: device_3/data/stars_soc.data.3.slice_2: slice 1", 39);
  }
  SUBCASE("a .done file without its slice") {
    made.files[std::string(MadeCapture::tensors) + ".done"] = "filesize:256\n";
    check_damage(made, "raw_slice_missing: ", 40);
  }
  SUBCASE("a count beyond the record") {
    made.add(MadeCapture::tensors, MadeCapture::host_record(256, 10000, 11).u32(32, 4'000'000'000));
    check_damage(made,
                 fmt::format("raw_bad_record: {}, byte 0: skipped a record that counts 4000000000",
                             MadeCapture::tensors),
                 40);
  }
  SUBCASE("an impossible time") {
    made.files[marks][64 + 15] = 0x7F;
    check_damage(made, "raw_bad_record: " + marks + ": left out a run of task 0 on stream 2", 39);
  }
  SUBCASE("two tasks under one id") {
    made.launch("again", 900, 5);
    check_damage(made, "raw_ambiguous_runs: ", 39);
  }
  SUBCASE("the host's last tasks are lost") {
    made.files[MadeCapture::tracks].resize(20 * 64);
    check_damage(
        made, fmt::format("raw_host_records_missing: {}: 20 of 40 tasks", MadeCapture::tracks), 20);
  }
  SUBCASE("the device's last tasks are lost") {
    made.files[marks].resize(20 * 128);
    check_damage(made, "raw_device_records_missing: " + marks + ": 20 of 40 kernels", 20);
  }
  SUBCASE("a dictionary is lost") {
    made.files.erase(MadeCapture::hashes);
    check_damage(made, "raw_names_missing: ", 40);
  }
  SUBCASE("a dictionary is cut within a name") {
    made.files[MadeCapture::hashes].resize(made.files[MadeCapture::hashes].size() - 3);
    check_damage(made, "raw_cut_record: ", 40);
  }
  SUBCASE("the descriptions of communication are lost") {
    made.add_all_reduce(900, 0);
    made.files.erase(MadeCapture::steps);
    check_damage(made, "raw_host_records_missing: ", 41);
  }
}

TEST_CASE("a flip that one side lacks is damage, however few tasks follow it") {
  for (const bool reuses_id : {false, true}) {
    for (const bool host_has_it : {false, true}) {
      MadeCapture made = with_kernels(40);
      const int task = reuses_id ? 0 : 50;
      made.launch("later", 900, task);
      made.run(2, task, 1000, 1005);
      if (host_has_it) {
        made.track(890, 98, 2, 0);
      } else {
        made.add(MadeCapture::scheduler,
                 Bytes(40).u8(1, 14).u64(8, MadeCapture::device_tick(990)).u16(16, 2));
      }
      CHECK_CONTAINS(made.decode().problems, "damage raw_flips_missing: ");
    }
  }
}

TEST_CASE("no whole file of a raw capture's kernels can vanish unnoticed") {
  for (const char* file :
       {MadeCapture::calls, MadeCapture::tracks, MadeCapture::nodes, MadeCapture::marks}) {
    MadeCapture made = with_kernels(3);
    made.files.erase(file);
    CAPTURE(file);
    CHECK_CONTAINS(made.decode().problems, "damage raw_");
  }
}

TEST_CASE(
    "a raw file that is cut within a record is damage, and keeps the kernels before the cut") {
  const MadeCapture whole = with_kernels(6);
  CHECK(rc::check([&] {
    MadeCapture made = whole;
    const int records = *rc::gen::inRange(0, 12);
    made.files[MadeCapture::marks].resize(64 * records + *rc::gen::inRange(1, 64));
    const Decoded decoded = made.decode(*rc::gen::inRange<std::size_t>(1, 1000));
    RC_ASSERT(decoded.problems.find(fmt::format(
                  "damage raw_cut_record: {}, byte {}:", MadeCapture::marks, 64 * records)) !=
              std::string::npos);
    RC_ASSERT(rows_in(decoded) == records / 2);
  }));
}

TEST_CASE("a task that the edge of a capture cuts off is only a note") {
  MadeCapture made = with_kernels(40);
  add_first_kernels_tensors(made);
  add_first_kernels_counters(made);
  made.files[MadeCapture::marks].resize(79 * 64);
  const Decoded decoded = made.decode();
  CHECK(decoded.status == 0);
  CHECK(decoded.problems.starts_with("note raw_unpaired_marks: "));
}

TEST_CASE("tensors or counters that are gone without a trace are noted") {
  MadeCapture made = with_kernels(40);
  CHECK_CONTAINS(made.decode().problems, "note raw_details_missing: ");
  CHECK_CONTAINS(made.decode().problems, "so kernels have no shapes");

  add_first_kernels_tensors(made);
  CHECK_CONTAINS(made.decode().problems, "so kernels have no hardware counters");

  add_first_kernels_counters(made);
  CHECK(made.decode().problems == "");
}

TEST_CASE("what is left undecoded is listed in a note") {
  MadeCapture made = with_kernels(1);
  made.files["device_3/data/hbm.data.3.slice_0"] = "x";
  made.files["host/data/aging.additional.msproftx.slice_0"] = "x";
  made.files["host/data/all_file.complete"] = "";
  const Decoded decoded = made.decode();
  CHECK(decoded.status == 0);
  CHECK(decoded.problems ==
        "note raw_not_decoded: left undecoded, as only msprof can read them: additional.msproftx, "
        "hbm\n");
}

TEST_CASE("raw data of any other kind is refused, with the reason and the way to export it") {
  const auto check_refusal = [](const std::function<void(MadeCapture&)>& change,
                                const std::string& reason) {
    MadeCapture made = with_kernels(1);
    change(made);
    const Decoded decoded = made.decode();
    CHECK(decoded.status == 1);
    CHECK(decoded.files.empty());
    CHECK_CONTAINS(decoded.problems, reason);
    CHECK_CONTAINS(decoded.problems, "msprof --export=on");
  };
  const auto editing = [](const char* file, const char* part, const char* by) {
    return [=](MadeCapture& made) { made.replace(file, part, by); };
  };
  const auto adding = [](const char* file) {
    return [=](MadeCapture& made) { made.files[file] = "x"; };
  };
  const char* const info = "device_3/info.json.3";
  check_refusal(editing(info, "\"5\"", "\"4\""), "info.json.3 has platform_version 4");
  check_refusal(editing(info, "1.0", "2.0"), "is not of version 1.0");
  check_refusal(editing(info, "467473", "467472"), "has drvVersion 467472");
  check_refusal(editing(info, "\"50\"", "\"0\""), "has no usable hwts_frequency");
  check_refusal(editing("device_3/sample.json", "{", R"({"dynamic": "on", )"),
                "shows dynamic profiling");
  check_refusal(editing("device_3/dev_start.log.3", "000\n", ""), "is cut short in cntvct");
  check_refusal([](MadeCapture& made) { made.files.erase("host/start_info"); },
                "host/start_info is missing");
  check_refusal(adding("device_3/data/aicpu.data.3.slice_0"), "the AI CPU");
  check_refusal(adding("host/data/unaging.additional.mc2_comm_info.slice_0"), "fused");
  check_refusal(adding("host/data/aging.compact.capture_stream_info.slice_0"), "ACL graphs");
}

TEST_CASE("raw captures are put in jobs by when they were recorded") {
  const auto jobs_if_second_begins = [](const std::string& second) {
    const Inputs inputs;
    MadeCapture made = with_kernels(1);
    made.files["host/end_info"] = R"({"collectionTimeEnd": "1700000050000000"})";
    made.write(inputs, "in/PROF_1");
    made.replace("host/start_info", "1700000000", second);
    made.files["host/end_info"] = R"({"collectionTimeEnd": "1700000900000000"})";
    for (const char* name : {"start_info", "host_start.log", "dev_start.log", "info.json"}) {
      inputs.write(fmt::format("in/PROF_2/device_4/{}.4", name),
                   made.files.at(fmt::format("device_3/{}.3", name)));
    }
    inputs.write("in/PROF_2/device_4/sample.json", "{}");
    std::erase_if(made.files, [](const auto& file) { return file.first.starts_with("device_3"); });
    made.write(inputs, "in/PROF_2");
    return inputs.discover().jobs.size();
  };
  CHECK(jobs_if_second_begins("1700000040") == 1);
  CHECK(jobs_if_second_begins("1700000800") == 2);
}

}  // namespace
}  // namespace tracemill::test
