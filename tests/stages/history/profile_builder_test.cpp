#include "stages/history/profile_builder.hpp"

#include <google/protobuf/text_format.h>

#include "stages/history/run_profile.hpp"
#include "tests/support/check.hpp"

namespace tracemill::history::test {
namespace {

template <class Message>
Message parse(const std::string& text) {
  Message message;
  REQUIRE(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message;
}

digest::Digest digest_of(int rank, const std::string& rest) {
  auto digest = parse<digest::Digest>("has_step_markers: true steps {number: 7} " + rest);
  digest.mutable_identity()->set_rank(rank);
  return digest;
}

CaptureOutcome outcome(int rank, CaptureStatus status = CaptureStatus::ok) {
  return {.rank = rank, .status = status, .in_job = status != CaptureStatus::missing};
}

TEST_CASE("a profile averages over the ranks that have the data") {
  const auto analysis = parse<analysis::JobAnalysis>(R"(
      ranks {rank: 0 steps {number: 7 breakdown {compute_ms: 8 transfer_ms: 1 waiting_ms: 3}}}
      ranks {rank: 1 steps {number: 7 breakdown {compute_ms: 10 transfer_ms: 1 idle_ms: 1}}}
      ranks {rank: 2 steps {number: 7 breakdown {compute_ms: 3}}})");
  const std::vector outcomes = {outcome(0), outcome(1), outcome(2, CaptureStatus::degraded),
                                outcome(3, CaptureStatus::missing)};
  ProfileBuilder builder(analysis, outcomes);
  builder.add(digest_of(0, R"(operator_types {type: "Add" step_calls: 4 step_total_ns: 8000000})"));
  builder.add(digest_of(1, "memory {peak_allocated_bytes: 900}"));
  // Rank 2 was cut short inside the step.
  builder.add(digest_of(2, R"(operator_types {type: "Add" step_calls: 1 step_total_ns: 3000000})"));
  CHECK(builder.build().ShortDebugString() ==
        "format: 1 outcome: PARTIAL rank_count: 4 incomplete_ranks: 2 incomplete_ranks: 3 "
        "steps { number: 7 compute_ms: 9 communication_ms: 1 waiting_ms: 1.5 idle_ms: 0.5 } "
        "operator_types { name: \"Add\" calls: 4 total_ms: 8 } peak_memory_bytes: 900 "
        "steps_from: \"markers\" ranks: 0 ranks: 1 ranks: 2 ranks: 3");
}

TEST_CASE("a capture without step markers is one step, and a job without digests has failed") {
  const auto analysis =
      parse<analysis::JobAnalysis>("ranks {steps {number: 0 breakdown {compute_ms: 8}}}");
  const std::vector outcomes = {outcome(0)};
  ProfileBuilder builder(analysis, outcomes);
  CHECK(builder.build().outcome() == FAILED);
  builder.add(parse<digest::Digest>("steps {number: 0}"));
  CHECK(builder.build().ShortDebugString() ==
        "format: 1 outcome: COMPLETE rank_count: 1 steps { compute_ms: 8 } steps_from: \"none\" "
        "ranks: 0");
}

TEST_CASE("a profile keeps shapes, collectives by role or size, and the job's verdict") {
  const auto analysis = parse<analysis::JobAnalysis>(R"(
      ranks {rank: 0 steps {number: 7 breakdown {compute_ms: 8}}}
      layout {groups {ranks: [0] role: "tp"} groups {ranks: [1] role: "tp"} groups {ranks: [0, 1] size: 8}}
      collectives {group: 0 type: "allreduce" calls: 2 transfer_ms: 3}
      collectives {group: 1 type: "allreduce" calls: 2 transfer_ms: 3 waiting_ms: 2}
      collectives {group: 2 type: "allreduce" calls: 1 transfer_ms: 6}
      coverage {job_ranks: 8 steps_from: "pattern"} assessment {state: "incomplete"}
      host_gaps {kind: "sync" name: "item" ms: 2} efficiency {mfu_pct: 9}
      opportunities {kind: "aicpu" cost_ms: 5} opportunities {kind: "conversion" cost_ms: 7})");
  const std::vector outcomes = {outcome(0), outcome(1)};
  ProfileBuilder builder(analysis, outcomes);
  for (const int rank : {0, 1}) {
    builder.add(digest_of(rank, R"(
        operator_types {type: "Add" calls: 4 total_ns: 800 step_calls: 4 step_total_ns: 800}
        operator_shapes {input_shapes: "8" input_types: "BF16" calls: 1 total_ns: 600}
        communication {groups {}} links {target: 7})"));
  }
  const std::string profile = builder.build().ShortDebugString();
  for (const char* part :
       {R"(input_shapes: "8" input_types: "BF16" call_share: 0.25 time_share: 0.75)",
        R"(detail: "8 ranks" calls: 1 ms: 6)", R"(detail: "tp" calls: 2 ms: 4)",
        R"(host_gaps { name: "item" detail: "sync" calls: 1 ms: 2 })", R"(steps_from: "pattern")",
        "job_ranks: 8 shows_size: true", R"(assessment_state: "incomplete" mfu_pct: 9)",
        R"(top_opportunity { kind: "aicpu" cost_ms: 5 })"}) {
    CHECK_CONTAINS(profile, part);
  }
}

TEST_CASE("findings point at hosts and links, not at ranks") {
  const auto analysis = parse<analysis::JobAnalysis>(R"(
      findings {kind: "stall" ranks: [1, 2]}
      findings {kind: "slow_link" ranks: [0, 2]}
      findings {kind: "slow_link" ranks: [0, 1]}
      findings {kind: "stage_imbalance" ranks: [2]}
      findings {kind: "data_wait" ranks: [0, 1, 2]})");
  const std::vector outcomes = {outcome(0), outcome(1), outcome(2)};
  ProfileBuilder builder(analysis, outcomes);
  builder.add(digest_of(0, R"(identity {host: "b" device: 5})"));
  builder.add(digest_of(1, R"(identity {host: "b" device: 4})"));
  builder.add(digest_of(2, R"(identity {host: "a" device: 0})"));
  const RunProfile profile = builder.build();
  REQUIRE(profile.suspects_size() == 3);
  CHECK(profile.suspects(0).ShortDebugString() == R"(finding: "stall" hosts: "a" hosts: "b")");
  CHECK(profile.suspects(1).link() == "a to b");
  CHECK(profile.suspects(2).link() == "b device 4 to 5");
}

TEST_CASE("a damaged or newer profile is refused") {
  const auto reread = [](const std::string& text) {
    return parse_run_profile(parse<RunProfile>(text).SerializeAsString(), "p.pb");
  };
  const char* damaged = "p.pb: the run profile is damaged; repeat that run to rewrite it";
  CHECK_THROWS_WITH(parse_run_profile("", "p.pb"), damaged);
  CHECK_THROWS_WITH(parse_run_profile("\x08\x01\x3a\x7f", "p.pb"), damaged);
  CHECK_THROWS_WITH(reread("format: 1 steps {compute_ms: nan}"), damaged);
  CHECK_THROWS_WITH(reread("format: 1 steps {idle_ms: 1} operator_types {}"), damaged);
  CHECK_THROWS_WITH(
      reread("format: 2"),
      "p.pb: the run profile has format 2, and this tracemill reads up to 1; upgrade");
}

TEST_CASE("a rank's partial kernel table stays out of the operator means") {
  const auto analysis = parse<analysis::JobAnalysis>(R"(
      ranks {rank: 0 steps {number: 7 breakdown {compute_ms: 8}}}
      ranks {rank: 1 steps {number: 7 breakdown {compute_ms: 8}}})");
  const Capture capture{.files = {{.name = "k.csv", .role = "kernel_details"}}};
  const std::vector outcomes = {outcome(0),
                                CaptureOutcome{1,
                                               &capture,
                                               CaptureStatus::degraded,
                                               {{.severity = Severity::damage, .place = {"k.csv"}}},
                                               true}};
  ProfileBuilder builder(analysis, outcomes);
  builder.add(digest_of(0, R"(operator_types {type: "Add" step_calls: 4 step_total_ns: 8000000})"));
  builder.add(digest_of(1, R"(operator_types {type: "Add" step_calls: 1 step_total_ns: 2000000})"));
  CHECK_CONTAINS(builder.build().ShortDebugString(), R"(name: "Add" calls: 4 total_ms: 8 )");
}

}  // namespace
}  // namespace tracemill::history::test
