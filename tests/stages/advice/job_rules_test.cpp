// The rules on the host, communication and the pipeline, on jobs small enough to price by hand.
#include "stages/advice/register.hpp"
#include "tests/stages/diagnosis/job_script.hpp"
#include "tests/support/check.hpp"
#include "tracemill/ascend/idle.hpp"
#include "tracemill/testing.hpp"

namespace tracemill::test {
namespace {

constexpr int scripted_steps = 3;

doctest::Approx about_ms(double ms) {
  return doctest::Approx(ms).epsilon(0.001);
}

std::vector<Opportunity> advice_of(const std::string& rule, const JobScript& job,
                                   const std::map<std::string, std::string>& options = {}) {
  StageTest test(register_advice_stages, rule);
  for (const auto& [name, value] : options) test.option(name, value);
  test.feed_from_job("analysis", Batch<AnalysisRecord>({job.record()}));
  return test.run().records<Opportunity>();
}

void charge_each_step(JobScript& job, int rank, std::string_view kind, std::string_view name,
                      double ms) {
  digest::HostGap& gap = *job.digest(rank).mutable_host_gaps()->add_gaps();
  gap.set_kind(std::string(kind));
  gap.set_name(std::string(name));
  gap.set_total_ns(static_cast<Nanoseconds>(scripted_steps * ms * 1e6));
}

/// Every rank computes for 40 ms in a step, and idles for its own time.
JobScript idling(const std::vector<double>& idle_ms) {
  JobScript job(static_cast<int>(idle_ms.size()));
  job.data_parallel(scripted_steps,
                    [&](int rank, int) { job.compute_with_gaps(rank, 40, idle_ms[rank]); });
  return job;
}

TEST_CASE("host_gaps saves all but the time between queued kernels, and names the host's doings") {
  JobScript job = idling({8, 8});
  for (const int rank : {0, 1}) {
    charge_each_step(job, rank, idle_kind::sync, "aten::item", 5);
    charge_each_step(job, rank, idle_kind::other, between_queued_kernels, 2);
    charge_each_step(job, rank, idle_kind::launch, "(between operators)", 1);
  }
  const Opportunity gaps = advice_of("host_gaps", job).at(0);
  CHECK(gaps.message ==
        "The device idles for 8.00 ms a step on ranks 0-1, of which 5.00 ms in aten::item, 1.00 ms "
        "between operators. If the host stayed ahead of the device, a step would gain 6.00 ms.");
  CHECK(gaps.operators.size() == 2);
  CHECK(gaps.advice.starts_with("Keep values on the device"));
  CHECK(gaps.advice.find("TASK_QUEUE_ENABLE") == std::string::npos);
  CHECK(advice_of("host_gaps", job, {{"removable", "0.5"}}).at(0).saving_ms == about_ms(3));
}

TEST_CASE("host_gaps gives only a bound where no host events say why") {
  CHECK_CONTAINS(advice_of("host_gaps", idling({8, 8})).at(0).message,
                 "no host events say why. If the host kept it busy, a step would gain up to 8.00");
  CHECK(advice_of("host_gaps", idling({0, 0})).empty());
}

TEST_CASE("host_gaps leaves a slow host's excess to its finding, which names the operator") {
  JobScript job = idling({1, 20, 1, 1});
  charge_each_step(job, 1, idle_kind::launch, "aten::nonzero", 20);
  const Opportunity gaps = advice_of("host_gaps", job).at(0);
  CHECK(gaps.ranks == std::vector{0, 2, 3});
  CHECK(gaps.saving_ms == about_ms(1));
  CHECK_CONTAINS(job.diagnose().findings(0).message(), "most of the idle time in aten::nonzero.");
}

/// Two ranks compute, and then all-reduce in each of these groups, which are named for their roles.
JobScript reducing(double compute_ms, const std::map<std::string, double>& transfers_ms) {
  JobScript job(2);
  for (int step = 0; step < scripted_steps; ++step) {
    for (const int rank : {0, 1}) job.compute(rank, compute_ms);
    for (const auto& [role, ms] : transfers_ms) {
      job.declared.groups[role] = {role, {0, 1}};
      job.meet({0, 1}, role, ms);
    }
    job.end_step();
  }
  return job;
}

TEST_CASE("exposed_communication hides all but one piece, and no more than there is compute") {
  const Opportunity ample = advice_of("exposed_communication", reducing(40, {{"dp", 8}})).at(0);
  CHECK(ample.cost_ms == about_ms(8));
  CHECK(ample.saving_ms == about_ms(6));

  // The first takes three quarters of the 16 ms, and the second three quarters of the rest.
  const auto both = advice_of("exposed_communication", reducing(16, {{"dp", 30}, {"tp", 20}}));
  CHECK(both.at(0).saving_ms == about_ms(12));
  CHECK(both.at(1).saving_ms == about_ms(3));
}

TEST_CASE("exposed_communication does not price what compute already hides") {
  JobScript job(2);
  for (int step = 0; step < scripted_steps; ++step) {
    for (const int rank : {0, 1}) job.compute(rank, 10);
    job.meet({0, 1}, "dp", 8, "allreduce", 7);
    job.end_step();
  }
  const Opportunity rest = advice_of("exposed_communication", job).at(0);
  CHECK(rest.cost_ms == about_ms(1));
  CHECK(rest.saving_ms == about_ms(0));
}

TEST_CASE("exposed_communication advises by the role that a group declares") {
  const auto for_role = [](const std::string& role) {
    return advice_of("exposed_communication", reducing(40, {{role, 8}})).at(0);
  };
  CHECK(for_role("dp_cp").advice.starts_with("Reduce gradients"));
  CHECK(for_role("tp").advice.starts_with("Fuse each"));
  CHECK(for_role("tp_exp").advice.starts_with("Exchange tokens"));
  CHECK_CONTAINS(for_role("cp").advice, "ring attention");
  CHECK_CONTAINS(for_role("default_group").advice, "role is unknown");
  CHECK_CONTAINS(for_role("embd").message, "shared no embedding, a step would gain 8.00 ms");
}

/// A step has one all-reduce of `large_bytes` in 10 ms, and then `count` of 1 kB in 0.1 ms each.
JobScript chattering(int count, std::int64_t large_bytes) {
  JobScript job(2);
  const auto reduce = [&](double ms, std::int64_t bytes) {
    job.meet({0, 1}, "dp", ms);
    for (const int rank : {0, 1}) {
      *job.digest(rank).mutable_communication()->mutable_bytes()->rbegin() = bytes;
    }
  };
  for (int step = 0; step < scripted_steps; ++step) {
    for (const int rank : {0, 1}) job.compute(rank, 20);
    reduce(10, large_bytes);
    for (int call = 0; call < count; ++call) reduce(0.1, 1000);
    job.end_step();
  }
  return job;
}

TEST_CASE("small_messages saves all but one start, if large calls show what the links can do") {
  const Opportunity merged = advice_of("small_messages", chattering(20, 200'000'000)).at(0);
  CHECK(merged.cost_ms == about_ms(2));
  CHECK(merged.saving_ms == about_ms(1.9));
  CHECK_CONTAINS(merged.message, "They reach 0.01 GB/s where large ones reach 20.0.");
  CHECK(advice_of("small_messages", chattering(3, 200'000'000)).empty());
  CHECK(advice_of("small_messages", chattering(20, 1000)).empty());
}

/// Two stages take 48 ms each for a batch, in this many microbatches.
JobScript pipelined(int microbatches) {
  JobScript job(2);
  for (int step = 0; step < scripted_steps; ++step) {
    for (const int first : {0, 1}) {
      for (int microbatch = 0; microbatch < microbatches; ++microbatch) {
        job.compute(first, 24.0 / microbatches);
        job.send(first, 1 - first, "pp", 0.001);
        job.compute(1 - first, 24.0 / microbatches);
      }
    }
    job.meet({0, 1}, "world", 0.001);
    job.end_step();
  }
  return job;
}

TEST_CASE("pipeline_bubble saves what the same batch in more microbatches does") {
  const auto step_ms = [](int count) { return pipelined(count).diagnose().step_time_ms(); };
  const Opportunity bubble = advice_of("pipeline_bubble", pipelined(2)).at(0);
  CHECK(bubble.cost_ms == about_ms(24));
  CHECK(bubble.saving_ms == about_ms(step_ms(2) - step_ms(4)));
  CHECK(advice_of("pipeline_bubble", pipelined(2), {{"factor", "4"}}).at(0).saving_ms ==
        about_ms(step_ms(2) - step_ms(8)));
  CHECK(advice_of("pipeline_bubble", idling({1, 1})).empty());
}

}  // namespace
}  // namespace tracemill::test
