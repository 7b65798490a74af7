// What a run keeps for the next: damage to it, and shards that disagree.
#include <filesystem>

#include "engine/store/shard_plan.hpp"
#include "tests/engine/toy_job.hpp"
#include "tracemill/built_in.hpp"
#include "tracemill/jobs.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::test {
namespace {

std::string gathering(int count) {
  return "readers: {count: {type: count, to: " + std::to_string(count) +
         "}}\nsinks: {all: {type: print, scope: job, inputs: [count], file: all.txt}}";
}

/// As a failing disk would: the size and the time stay.
void flip_last_bit(const std::string& path) {
  const auto modified = std::filesystem::last_write_time(path);
  std::string bytes = engine::read_file(path);
  bytes.back() = static_cast<char>(bytes.back() ^ 1);
  engine::File(path, engine::File::Mode::replace).write(bytes);
  std::filesystem::last_write_time(path, modified);
}

TEST_CASE("a capture with a changed bit in any stored file is redone") {
  const ToyJob job(2);
  job.run(gathering(2));
  const std::string whole = job.folder.read("out/all.txt");
  const auto stored = engine::list_folder(job.folder.path("out/.tracemill/captures"));
  CHECK(stored.size() == 4);
  for (const std::string& path : stored) {
    flip_last_bit(path);
    const auto report = job.run(gathering(2));
    CHECK(report.exit_status() == 0);
    CHECK(report.captures_reused == 1);
    CHECK(job.folder.read("out/all.txt") == whole);
  }
}

TEST_CASE("a checksum catches any changed or missing byte, and may be absent") {
  const std::string message = "\x08\x01 and the rest";
  const std::string file = with_checksum(message);
  CHECK(checked_message(file) == message);
  CHECK(checked_message(message) == message);
  for (std::size_t at = 0; at < file.size(); ++at) {
    std::string changed = file;
    changed[at] = static_cast<char>(changed[at] ^ 4);
    CHECK(checked_message(changed).empty());
    CHECK(checked_message(file.substr(0, at)).empty());
  }
}

struct ShardedJob : ToyJob {
  ShardedJob() : ToyJob(3) {}

  void shard(int index, const std::string& ranks = "", int numbers = 1, int count = 3) {
    settings.shard = {index, count};
    settings.ranks = ranks;
    settings.merge = false;
    run(gathering(numbers));
  }

  engine::RunReport merge() {
    const engine::ShardPlan plan = engine::load_shard_plan(settings.output).value();
    settings.shard.reset();
    settings.ranks = plan.ranks;
    settings.merge = true;
    return run(plan.pipeline);
  }
};

TEST_CASE_FIXTURE(ShardedJob, "a merge names the option in which a shard differs") {
  shard(0);
  shard(1);
  shard(2, "0-1");
  const auto report = merge();
  CHECK(report.exit_status() == 3);
  CHECK(report.outcomes.size() == 3);
  CHECK_CONTAINS(problems_of(report), "shard 2 ran with --ranks 0-1, and the others without");

  shard(2, "", 2);
  CHECK_CONTAINS(problems_of(merge()), R"(shard 2 ran with count.to "2", and the others with "1")");
  shard(2, "", 1, 4);
  CHECK_CONTAINS(problems_of(merge()), "shard 2 ran with --shard I/4, and the others with I/3");
  shard(2);
  CHECK(merge().exit_status() == 0);

  // Nothing is held against a new run with fewer shards.
  for (const int index : {0, 1}) shard(index, "0-1", 2, 2);
  CHECK(merge().exit_status() == 0);
}

TEST_CASE_FIXTURE(ShardedJob, "a merge leaves out a capture whose stored records have changed") {
  shard(0, "", 1, 1);
  const auto stored = engine::list_folder(folder.path("out/.tracemill/captures"));
  flip_last_bit(stored.front());
  const auto report = merge();
  CHECK(report.exit_status() == 3);
  CHECK_CONTAINS(problems_of(report), "or its files have changed since");
  shard(0, "", 1, 1);
  CHECK(merge().exit_status() == 0);
}

struct LeftOut {
  explicit LeftOut(Context& context) {
    context.job().announce(as_ranges(ranks_left_out(context.job())));
  }
};

TEST_CASE("a job-scope stage learns which ranks were left out") {
  ToyJob job(5);
  job.registry.add<LeftOut>("left_out", Scope::job, "");
  CHECK(job.run("sinks: {a: {type: left_out}}").announcements.at(0) == "");
  job.settings.ranks = "2,9";
  CHECK(job.run("sinks: {a: {type: left_out}}").announcements.at(0) == "0-1,3-4");
}

}  // namespace
}  // namespace tracemill::test
