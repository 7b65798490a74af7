#include "stages/report/model.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include "stages/diagnosis/analysis_record.hpp"
#include "stages/digest/digest_record.hpp"
#include "stages/perfetto/records.hpp"
#include "stages/report/register.hpp"
#include "tests/stages/diagnosis/job_script.hpp"
#include "tests/support/check.hpp"
#include "tracemill/testing.hpp"
#include "tracemill/text.hpp"

namespace tracemill::report {
namespace {

/// Three steps in which rank 2 of 4 computes for 16 ms, and the others for 10.
test::JobScript job_with_slow_rank() {
  test::JobScript job(4);
  job.data_parallel(3, [&](int rank, int /*step*/) { job.compute(rank, rank == 2 ? 16 : 10); });
  return job;
}

void add_steps(analysis::JobAnalysis& analysis, int ranks, int steps, double ms) {
  for (int step = 0; step < steps; ++step) analysis.add_steps(step);
  for (int number = 0; number < ranks; ++number) {
    analysis::Rank& rank = *analysis.add_ranks();
    rank.set_rank(number);
    for (int step = 0; step < steps; ++step) {
      rank.add_steps()->set_number(step);
      analysis::Breakdown& parts = *rank.mutable_steps(step)->mutable_breakdown();
      parts.set_compute_ms(ms);
      parts.set_transfer_ms(ms);
      parts.set_waiting_ms(ms);
      parts.set_idle_ms(ms);
      parts.set_overlapped_ms(ms);
      parts.set_data_wait_ms(ms);
      *rank.mutable_mean() = parts;
    }
  }
}

digest::Digest crowded_digest(int rank, const std::string& name) {
  digest::Digest digest;
  digest.mutable_identity()->set_rank(rank);
  for (int index = 0; index < 200; ++index) {
    digest::OperatorType& type = *digest.add_operator_types();
    type.set_type(fmt::format("{} {} {}", rank % 8, index, name));
    type.add_step_total_ns(123456789);
    digest.add_operator_shapes()->set_type(index);
    digest.mutable_memory()->add_curve_time_ns(index);
  }
  digest.mutable_memory()->add_live_at_peak()->set_name(name);
  digest.mutable_data_pipeline()->add_operators()->set_name(name);
  digest.mutable_data_pipeline()->add_advice(name);
  return digest;
}

TEST_CASE("quoted text cannot end its script element") {
  CHECK(quote("</script><!--\"") == R"("\u003c/script>\u003c!--\"")");
}

TEST_CASE("long text is cut between characters, by its quoted size") {
  CHECK(quote("abcdefgh", 10) == R"("abcdefgh")");
  CHECK(quote("abcdefghi", 10) == R"("abcde…")");
  CHECK(quote("算子算子算子", 12) == R"("算子…")");
  CHECK(quote("<<<<", 12) == R"("\u003c…")");
}

TEST_CASE("the report's operator table has the spread across ranks") {
  test::JobScript job = job_with_slow_rank();
  const analysis::JobAnalysis analysis = job.diagnose();
  const std::string model =
      model_of({analysis, {&job.digest(0), &job.digest(1), &job.digest(2), &job.digest(3)}});
  CHECK_CONTAINS(model, R"("ranks":4,"calls":1,"mean_ms":11.5,"min_ms":10,"max_ms":16,)"
                        R"("median_ms":10,"slowest_rank":2})");
  CHECK_CONTAINS(model, R"("cuts":{}})");
}

TEST_CASE("a slow call is listed once, as its longest member saw it, with the rank it waited for") {
  test::JobScript job(4);
  job.data_parallel(
      3, [&](int rank, int step) { job.compute(rank, rank == 2 && step == 1 ? 90 : 10); });
  const analysis::JobAnalysis analysis = job.diagnose();
  simdjson::dom::parser parser;
  const simdjson::dom::array calls = parser.parse(model_of(
      {analysis,
       {&job.digest(0), &job.digest(1), &job.digest(2), &job.digest(3)}}))["slowest_calls"];
  REQUIRE(calls.size() == 3);
  const simdjson::dom::element slowest = calls.at(0);
  CHECK(slowest["ranks"].get_string().value() == "0-3");
  CHECK(slowest["latest_rank"].get_int64().value() == 2);
  CHECK(slowest["ms"].get_double().value() - slowest["best_ms"].get_double().value() ==
        doctest::Approx(80).epsilon(0.001));
}

TEST_CASE("calls that are always long do not crowd out the stall of a short one") {
  test::JobScript job(2);
  job.data_parallel(60, [&](int rank, int step) {
    if (rank == 0) job.meet({0, 1}, "weights", 40, "allgather");
    job.compute(rank, rank == 1 && step == 7 ? 30 : 10);
  });
  const analysis::JobAnalysis analysis = job.diagnose();
  simdjson::dom::parser parser;
  const simdjson::dom::array calls =
      parser.parse(model_of({analysis, {&job.digest(0), &job.digest(1)}}))["slowest_calls"];
  REQUIRE(calls.size() == 8);
  CHECK(calls.at(3)["type"].get_string().value() == "allgather");
  CHECK(calls.at(4)["ms"].get_double().value() == doctest::Approx(22));
}

TEST_CASE("a finding's timeline has the healthy rank waiting while the culprit still computes") {
  test::JobScript job = job_with_slow_rank();
  const analysis::JobAnalysis analysis = job.diagnose();
  simdjson::dom::parser parser;
  const simdjson::dom::element root = parser.parse(
      model_of({analysis, {&job.digest(0), &job.digest(1), &job.digest(2), &job.digest(3)}}));
  const simdjson::dom::element timeline = root.at_pointer("/findings/0/timeline");
  const auto share_at = [&](int track, const char* lane, double ms) {
    const std::string_view digits = timeline["tracks"].at(track)[lane];
    return digits.at(static_cast<std::size_t>(ms / timeline["ms"].get_double() * digits.size()));
  };
  CHECK(timeline.at_pointer("/tracks/0/rank").get_int64().value() == 2);
  CHECK(share_at(0, "compute", 13) == '9');
  CHECK(share_at(0, "waiting", 13) == '0');
  CHECK(share_at(1, "compute", 5) == '9');
  CHECK(share_at(1, "compute", 13) == '0');
  CHECK(share_at(1, "waiting", 13) == '9');
}

TEST_CASE("of too many steps the report keeps the slowest, and says so") {
  analysis::JobAnalysis analysis;
  add_steps(analysis, 1, 512, 1);
  analysis.mutable_ranks(0)->mutable_steps(6)->mutable_breakdown()->set_idle_ms(50);
  const std::string model = model_of({analysis});
  CHECK_CONTAINS(model, R"("steps":[0,6,8,12,)");
  CHECK_CONTAINS(model, R"("cuts":{"steps":{"kept":128,"total":512}})");
}

TEST_CASE("a rank's condition is that of its newest capture") {
  const Capture newest{.name = "new"};
  const Capture older{.name = "old", .superseded = true};
  const auto damage = [](const char* code) { return std::vector{Problem{Severity::damage, code}}; };
  const CaptureOutcome outcomes[] = {
      {0, &newest, CaptureStatus::degraded, damage("csv_cut_short")},
      {0, &older, CaptureStatus::ok},
      {1, &newest, CaptureStatus::degraded, damage("capture_from_another_time")},
      {2, nullptr, CaptureStatus::missing}};
  const std::string model = model_of({analysis::JobAnalysis(), {}, outcomes});
  CHECK_CONTAINS(model, R"({"rank":0,"condition":"truncated","capture":"new")");
  CHECK_CONTAINS(model, R"({"rank":1,"condition":"stale")");
  CHECK_CONTAINS(model, R"({"rank":2,"condition":"missing")");
}

TEST_CASE("1,024 ranks with every list overflowing stay under 9.5 MB, damage included") {
  constexpr int ranks = 1024;
  const std::string name(300, '<');
  analysis::JobAnalysis analysis;
  add_steps(analysis, ranks, 40, 1.2345678e-7);
  analysis.mutable_layout()->add_groups()->set_hash(name);
  for (int index = 0; index < 4 * ranks; ++index) {
    analysis.add_findings()->set_message(name);
    analysis.add_limits()->set_message(name);
    analysis.add_collectives()->set_type(name);
    analysis.add_links()->set_transport(name);
    analysis.add_account()->set_kind(name);
    analysis.add_opportunities()->set_message(name);
    analysis.add_host_gaps()->set_name(name);
    analysis.mutable_efficiency()->add_operators()->set_type(name);
    analysis.mutable_efficiency()->add_notes(name);
  }
  const Capture capture{.name = name, .host = name};
  std::vector<digest::Digest> digests;
  std::vector<CaptureOutcome> outcomes;
  for (int rank = 0; rank < ranks; ++rank) {
    digests.push_back(crowded_digest(rank, name));
    outcomes.push_back({rank, &capture, CaptureStatus::ok, {3, Problem{.message = name}}});
  }
  outcomes.back().problems.push_back({.severity = Severity::damage, .code = "the_last"});
  Subject subject{analysis, {}, outcomes};
  for (const digest::Digest& digest : digests) subject.digests.push_back(&digest);

  const std::string model = model_of(subject);
  CHECK(model.size() < 9500 * kilobyte);
  simdjson::dom::parser parser;
  const simdjson::dom::element root = parser.parse(model);
  CHECK(root["cuts"].get_object().value().size() == 16);
  CHECK(root["cuts"]["problems"]["total"].get_int64().value() == 3 * ranks + 1);
  CHECK(root["problems"].at(0)["code"].get_string().value() == "the_last");
}

TEST_CASE("the report holds its scripts, and links a finding to its trace") {
  StageTest test(register_report_stages, "report");
  const auto analysis = std::make_shared<analysis::JobAnalysis>(job_with_slow_rank().diagnose());
  test.feed("digests", Batch<DigestRecord>(std::vector<DigestRecord>{
                           {std::make_shared<digest::Digest>(job_with_slow_rank().digest(0))}}));
  test.feed_from_job("analysis", Batch<AnalysisRecord>(std::vector<AnalysisRecord>{{analysis}}));
  test.feed_from_job("evidence", Batch<EvidenceFile>(std::vector<EvidenceFile>{{0, "a.pftrace"}}));
  const std::string page = test.run().files.at("report.html");
  CHECK(contains(page, R"("trace":"a.pftrace")"));
  CHECK(contains(page, "Released under the MIT License"));
  CHECK_FALSE(contains(page, "<script src="));
}

TEST_CASE("the report's operator table leaves out a rank whose kernel table is partial") {
  test::JobScript job = job_with_slow_rank();
  const analysis::JobAnalysis analysis = job.diagnose();
  const Capture capture{.files = {{.name = "k.csv", .role = "op_summary"}}};
  const CaptureOutcome outcomes[] = {
      {2, &capture, CaptureStatus::degraded, {{.severity = Severity::damage, .place = {"k.csv"}}}}};
  CHECK_CONTAINS(model_of({analysis, {&job.digest(0), &job.digest(2)}, outcomes}),
                 R"("ranks":1,"calls":1,"mean_ms":10,)");
}

}  // namespace
}  // namespace tracemill::report
