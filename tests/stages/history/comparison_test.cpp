#include "stages/history/comparison.hpp"

#include "stages/history/pages.hpp"
#include "tests/stages/history/nights.hpp"
#include "tests/support/check.hpp"
#include "tracemill/text.hpp"

namespace tracemill::history::test {
namespace {

using doctest::Approx;

std::string verdict(const std::vector<Night>& nights, double threshold_pct = 2) {
  return std::string(to_string(judge_last(nights, threshold_pct).verdict));
}

void set_layout(Night& night, int stages, const std::vector<std::vector<int>>& groups) {
  Layout& layout = *night.profile.mutable_layout();
  layout.Clear();
  layout.set_pipeline_stages(stages);
  for (const auto& ranks : groups) {
    layout.add_groups()->mutable_ranks()->Add(ranks.begin(), ranks.end());
  }
}

void accuse(Night& night, const std::vector<std::string>& hosts, const std::string& link = "") {
  Suspect& suspect = *night.profile.add_suspects();
  suspect.set_finding(link.empty() ? "slow_compute" : "slow_link");
  suspect.set_link(link);
  for (const std::string& host : hosts) suspect.add_hosts(host);
}

TEST_CASE("a change counts beyond the threshold, either way") {
  CHECK(verdict(series({100})) == "baseline");
  CHECK(verdict(series({100, 101.9})) == "unchanged");
  CHECK(verdict(series({100, 102.1})) == "slower");
  CHECK(verdict(series({100, 97.9})) == "faster");
  CHECK(verdict(series({100, 104}), 5) == "unchanged");
}

TEST_CASE("the baseline is the median of the last seven nights at the usual pace") {
  std::vector<Night> nights = series({100, 100, 100, 101, 100, 99, 300, 100, 101.5, 98.5, 110});
  nights.insert(nights.end() - 1, {"broken", failed_profile()});
  const Change change = *judge_last(nights).change;
  CHECK(join(change.baseline_labels, " ") == "n3 n4 n5 n6 n8 n9 n10");
  CHECK(change.baseline_ms() == Approx(100));
  CHECK(change.pct() == Approx(10));
  CHECK(judge_last(series({100, 101, 120})).change->baseline_ms() == Approx(100.5));
  CHECK(verdict({{"broken", failed_profile()}, steady_night("n", 100)}) == "baseline");
}

TEST_CASE("noise between steps hides a change of its own size") {
  // Each has a variance of 100: t(4) * sqrt(100 * 2 / 3) = 22.7 ms.
  const std::vector nights = {night("a", {90, 100, 110}), night("b", {115, 95, 105})};
  CHECK(verdict(nights) == "unchanged");
  CHECK(judge_last(nights).change->noise_pct == Approx(22.67).epsilon(0.001));
}

TEST_CASE("noise between nights does too, but a past regression or bad night is no noise") {
  CHECK(verdict(series({100, 104, 97, 103, 96, 101, 99, 104})) == "unchanged");
  CHECK(verdict(series({100, 104, 97, 103, 96, 101, 99, 120})) == "slower");
  CHECK(verdict(series({100, 100.1, 110, 110.1, 110})) == "slower");
  CHECK(verdict(series({100, 130, 100.1, 104})) == "slower");
}

TEST_CASE("a warm-up step, a cut last step and a lone stall are left out, and named") {
  const Night before = night("a", {300, 100, 100.2, 99.8, 40});
  CHECK(verdict({before, night("b", {180, 100, 100.1, 99.9})}) == "unchanged");
  CHECK(verdict({before, night("b", {180, 104, 104.1, 103.9})}) == "slower");
  CHECK(verdict({before, night("b", {104, 104.1, 250, 103.9, 104})}) == "slower");
  const std::vector stalled = {before, night("b", {100, 100.1, 250, 99.9, 100})};
  CHECK(verdict(stalled) == "unchanged");
  CHECK_CONTAINS(told(stalled),
                 "Step 3 of b is left out: it took 250.0 ms, and the others 100.0 ms.");
}

TEST_CASE("stalls that recur are a change, unless every night has them") {
  const Night stalling = night("b", {100, 200, 100.1, 200, 99.9});
  CHECK(verdict({night("a", {100, 100.2, 99.8, 100.1, 99.9}), stalling}) == "slower");
  CHECK(verdict({stalling, night("c", {100.1, 200, 100, 200.2, 100})}) == "unchanged");
  CHECK(verdict({stalling, night("c", {105.6, 205.5, 105.7, 205.6, 105.6})}) == "slower");
}

TEST_CASE("two steps of which the first differs, or just one, are enough") {
  CHECK(verdict({night("a", {130, 100}), night("b", {134.5, 104.6})}) == "slower");
  CHECK(verdict({night("a", {80, 100}), night("b", {83, 104, 104.3})}) == "slower");
  CHECK(verdict({night("a", {80, 100}), night("b", {80, 100, 100.3})}) == "unchanged");
  CHECK(verdict({night("a", {106, 100}), night("b", {110.5, 104.2})}) == "slower");
  const std::vector single = {night("a", {100}), night("b", {104})};
  CHECK(verdict(single) == "slower");
  CHECK_CONTAINS(told(single), "One step shows no noise, so the threshold alone decides.");
  CHECK(verdict({night("a", {100}), night("b", {104, 104.1, 103.9})}) == "slower");
}

TEST_CASE("compute is split into slower calls, more calls and new operators") {
  Night before = steady_night("a", 100);
  add_operator(before, "MatMul", 10, 50);
  add_operator(before, "Add", 20, 20);
  add_operator(before, "Cast", 2, 1);
  add_operator(before, "Norm", 5, 19);
  Night after = steady_night("b", 122);
  add_operator(after, "MatMul", 12, 66);
  add_operator(after, "Add", 20, 23);
  add_operator(after, "Tile", 1, 5);
  add_operator(after, "Norm", 5, 19);
  for (Step& step : *after.profile.mutable_steps()) step.set_waiting_ms(3);

  CHECK(told({before, after}) ==
        "Slower by 25.0%: a step takes 125.0 ms against 100.0 ms in a (noise 0.0%, threshold 2%).\n"
        "  Compute +22.00 ms, exposed communication +0.000 ms, waiting +3.00 ms, idle +0.000 ms.\n"
        "  MatMul +16.00 ms: 12 calls instead of 10, and a call takes 5.50 ms instead of "
        "5.00 ms.\n"
        "  Tile +5.00 ms: a new operator.\n"
        "  Add +3.00 ms: a call takes 1.15 ms instead of 1.00 ms.");
  const std::string json = to_json(judge_last({before, after}));
  CHECK_CONTAINS(json, R"("parts":{"compute_ms":22.0,"communication_ms":0.0,"waiting_ms":3.0,)");
  CHECK_CONTAINS(json, R"({"name":"Cast","change_ms":-1.0,"baseline_ms":1.0,"ms":0.0,)"
                       R"("baseline_calls":2.0,"calls":0.0,"more_calls_ms":-1.0,)");
  // The kernels took 23 ms longer, of which 1 ms ran beside other kernels.
  CHECK_CONTAINS(json, R"("other_compute_ms":-1.0)");
  CHECK_CONTAINS(told({steady_night("a", 100), after}), "the baseline has no kernel details");
}

TEST_CASE("a change dates from the first night at the new level") {
  const Regression slower = judge_last(series({100, 110, 100, 100, 100, 110, 109, 110}));
  CHECK(slower.since == "n6");
  CHECK(judge_last(series({100, 100, 100, 100, 103, 120})).since == "n5");
  CHECK(judge_last(series({100, 100, 100, 90})).since == "n4");
  CHECK(judge_last(series({100, 100})).since.empty());
}

TEST_CASE("a slow creep is reported, and a jump or a mended creep is not") {
  std::vector<double> times = {100, 100.3, 100.6, 100.9, 101.2, 101.5, 101.8, 102.1, 102.4, 102.7};
  CHECK(verdict(series(times)) == "unchanged");
  CHECK_CONTAINS(told(series(times)), "crept up by 2.7% over the 10 nights since n1.");
  times.push_back(100);
  CHECK_FALSE(judge_last(series(times)).creep);
  CHECK_FALSE(judge_last(series({100, 100.1, 100.2, 100.3, 110, 110.1, 110.2, 110.3})).creep);
  CHECK_FALSE(judge_last(series({100, 100.9, 99.8, 100.4, 99.5, 100.2, 101.7})).creep);
}

TEST_CASE("another rank count, another layout or no steps is not comparable") {
  std::vector<Night> nights = series({100, 100});
  set_layout(nights[0], 1, {{0, 1}, {2, 3}, {0, 1, 2, 3}});
  SUBCASE("ranks") {
    nights[1].profile.set_rank_count(8);
    CHECK(headline(judge_last(nights)) == "Not comparable: the rank count changed from 4 to 8.");
  }
  SUBCASE("stages") {
    set_layout(nights[1], 2, {{0, 1}, {2, 3}});
    CHECK(headline(judge_last(nights)) ==
          "Not comparable: the layout changed from 1 to 2 pipeline stages.");
  }
  SUBCASE("groups") {
    set_layout(nights[1], 1, {{0, 1, 2, 3}});
    CHECK_CONTAINS(told(nights), "ranks 0-1 no longer form a communication group");
  }
  SUBCASE("steps") {
    nights[1].profile.clear_steps();
    CHECK(told(nights) == "Not comparable: nothing in the captures has a time.");
    CHECK(verdict({nights[1], nights[0]}) == "baseline");
  }
  SUBCASE("but a missing rank is no change of layout") {
    set_layout(nights[1], 2, {{0, 1}, {2}, {0, 1, 2}});
    nights[1].profile.add_incomplete_ranks(3);
    CHECK(verdict(nights) == "unchanged");
    CHECK_CONTAINS(told(nights), "Ranks missing or damaged in n2, which can shift the split: 3.");
  }
}

TEST_CASE("the baseline holds only nights of tonight's shape") {
  std::vector<Night> nights = series({100, 60, 100});
  nights[1].profile.set_rank_count(8);
  nights[2].profile.set_shows_size(true);
  CHECK(verdict(nights) == "unchanged");
  CHECK_CONTAINS(told(nights), "The baseline skips n2: the rank count changed from 8 to 4.");
  nights[2].profile.set_rank_count(8);
  CHECK(judge_last(nights).change->baseline_ms() == Approx(60));
}

TEST_CASE("growth of the memory peak is reported without changing the verdict") {
  std::vector<Night> nights = series({100, 100});
  nights[0].profile.set_peak_memory_bytes(20'000'000'000);
  CHECK_FALSE(judge_last(nights).memory);
  nights[1].profile.set_peak_memory_bytes(20'200'000'000);
  CHECK_FALSE(judge_last(nights).memory->grew);
  nights[1].profile.set_peak_memory_bytes(22'000'000'000);
  CHECK(verdict(nights) == "unchanged");
  CHECK_CONTAINS(told(nights), "The memory peak grew by 10.0%, from 18.63 GiB to 20.49 GiB.");
}

TEST_CASE("hosts and links in the findings of several nights are reported") {
  std::vector<Night> nights = series({100, 100, 100, 100});
  for (const int index : {0, 1, 3}) accuse(nights[index], {"node7"});
  accuse(nights[1], {"node7"});
  accuse(nights[2], {"node2"});
  for (const int index : {1, 2}) accuse(nights[index], {"a", "b"}, "a to b");
  accuse(nights[0], {"x", "y"}, "x to y");
  accuse(nights[3], {"x", "z"}, "x to z");
  CHECK(join(details(judge_last(nights)), "\n") ==
        "Host node7 is in the findings of 3 nights, for slow computation: n1, n2, n4.\n"
        "Host x is in the findings of 2 nights, for slow transfers: n1, n4.\n"
        "Link a to b is in the findings of 2 nights, for slow transfers: n2, n3.\n"
        "Compute is not split by operator: this run has no kernel details.");
}

TEST_CASE("names from captures stay text in Markdown and on a terminal") {
  std::vector<Night> nights = series({100, 110});
  add_operator(nights[0], "Add", 1, 90);
  add_operator(nights[1], "Add", 1, 90);
  add_operator(nights[1], "<b>[x](y)_ a_b\n\x1b[2J", 1, 10);
  const std::string markdown = to_markdown("my_job", judge_all(nights).back(), 0);
  CHECK(markdown.starts_with("## my_job, n2\n\n**Slower by 10.0%"));
  CHECK_CONTAINS(markdown, R"(- \<b\>\[x\](y)\_ a_b)");
  CHECK_FALSE(contains(markdown + told(nights), "\x1b"));
}

void add_shape(Night& night, const char* shapes, const char* types, double share) {
  Shape& shape = *night.profile.add_shapes();
  shape.set_type("MatMul");
  shape.set_input_shapes(shapes);
  shape.set_input_types(types);
  shape.set_call_share(0.5);
  shape.set_time_share(share);
}

void set_cost(Cost& cost, const char* name, const char* detail, double ms) {
  cost.set_name(name);
  cost.set_detail(detail);
  cost.set_calls(1);
  cost.set_ms(ms);
}

struct TwoRuns {
  Night before = steady_night("a", 100);
  Night after = steady_night("b", 100);

  Regression compared() const { return compare_runs(before, after, 2).regression; }
  std::string told() const { return join(console_lines(compared()), "\n"); }
};

TEST_CASE_FIXTURE(TwoRuns, "changes that cancel out are told, and every kind reaches each form") {
  for (Night* run : {&before, &after}) {
    const bool is_after = run == &after;
    add_operator(*run, "MatMul", 2, 80);
    add_shape(*run, "8,8", "BF16", is_after ? 0.75 : 0.5);
    add_shape(*run, "8,8", "<b>", is_after ? 0.25 : 0.5);
    set_cost(*run->profile.add_collectives(), "allreduce", "dp", is_after ? 7 : 4);
    set_cost(*run->profile.add_host_gaps(), "=item", "sync", is_after ? 1 : 3);
    run->profile.set_mfu_pct(is_after ? 33 : 30);
    run->profile.set_peak_memory_bytes(std::int64_t{is_after ? 3 : 4} << 30);
  }
  CHECK(compared().verdict == Verdict::unchanged);
  for (const char* line :
       {"MatMul [8,8] BF16 +20.00 ms: a call takes 60.00 ms instead of 40.00 ms.",
        "MatMul [8,8] <b> -20.00 ms", "allreduce (dp) +3.00 ms", "Idle during =item -2.00 ms.",
        "MFU went from 30.0% to 33.0%.",
        "The memory peak fell by 25.0%, from 4.00 GiB to 3.00 GiB."}) {
    CHECK_CONTAINS(told(), line);
  }
  for (const char* entry :
       {R"({"type":"MatMul","input_shapes":"8,8","input_types":"BF16","change_ms":20.0,)",
        R"("collectives":[{"type":"allreduce","group":"dp","change_ms":3.0,)",
        R"("host_gaps":[{"name":"=item","kind":"sync","change_ms":-2.0,)",
        R"("efficiency":{"mfu_pct":33.0,"baseline_mfu_pct":30.0})"}) {
    CHECK_CONTAINS(to_json(compared()), entry);
  }
  for (const char* row :
       {"step,total,,,ms,100.0,100.0,0.0,,\n",
        "shape,MatMul,\"8,8\",BF16,ms,40.0,60.0,20.0,1.0,1.0\n",
        "collective,allreduce,dp,,ms,4.0,7.0,3.0,", "host_gap,'=item,sync,,ms,3.0,1.0,",
        "memory,peak,,,GiB,4.0,3.0,-1.0,,\n", "efficiency,MFU,,,%,30.0,33.0,3.0,,\n"}) {
    CHECK_CONTAINS(comparison_csv(compared()), row);
  }
  const std::string page = comparison_page(compared(), "b");
  for (const char* text :
       {"MatMul <small>8,8 &#60;b&#62;</small>", "By collective", "By host gap", "+3.00 %"}) {
    CHECK_CONTAINS(page, text);
  }
}

TEST_CASE_FIXTURE(TwoRuns, "a shape that may be among the unlisted ones is not called new") {
  for (Night* run : {&before, &after}) {
    add_operator(*run, "MatMul", 2, 80);
    add_shape(*run, "8,8", "", run == &before ? 0.9 : 0.5);
  }
  add_shape(after, "1,8", "", 0.1);
  add_shape(after, "9,8", "", 0.4);
  CHECK_CONTAINS(told(), "MatMul [9,8] +32.00 ms: new.");
  CHECK_FALSE(contains(told(), "[1,8]"));
}

TEST_CASE_FIXTURE(TwoRuns, "another size has figures but no verdict, and a lost rank has both") {
  after = steady_night("b", 150);
  after.profile.set_rank_count(3);
  add_operator(before, "MatMul", 2, 80);
  add_operator(after, "MatMul", 2, 130);
  CHECK(compared().verdict == Verdict::not_comparable);
  CHECK_CONTAINS(told(), "Without a verdict: a step takes 150.0 ms against 100.0 ms in a.");
  CHECK_CONTAINS(to_json(compared()), R"("change_pct":null,"noise_pct":null,"baseline_ms":100.0)");
  CHECK(compared().change->causes.at(0).change_ms() == Approx(50));
  after.profile.set_job_ranks(4);
  CHECK(compared().verdict == Verdict::slower);
  const Judgement backwards = compare_runs(after, before, 2);
  CHECK(backwards.regression.verdict == Verdict::faster);
  CHECK(backwards.night.profile.outcome() == PARTIAL);
}

TEST_CASE_FIXTURE(TwoRuns, "without markers, passes are compared, or else whole captures") {
  before.profile.set_steps_from("pattern");
  add_operator(before, "MatMul", 2, 80);
  const auto make_after = [&](const std::vector<double>& times, const char* origin, double calls) {
    after = night("b", times);
    after.profile.set_steps_from(origin);
    add_operator(after, "MatMul", calls, times[0] - 20);
  };
  make_after({110, 110}, "pattern", 2);
  CHECK_CONTAINS(told(), "Slower by 10.0%: an inferred pass takes 110.0 ms against 100.0 ms");
  make_after({330}, "none", 6);
  CHECK_CONTAINS(told(), "Slower by 10.0%: the whole capture takes 330.0 ms against 300.0 ms");
  make_after({50, 50, 50, 50, 50, 50}, "pattern", 1);
  CHECK_CONTAINS(told(), "Unchanged (+0.0%): the whole capture takes 300.0 ms");
  make_after({600}, "none", 12);
  CHECK_CONTAINS(told(),
                 "Not comparable: the captures have no steps, and the later holds 2.00 times");
  CHECK_CONTAINS(told(), "the whole capture takes 600.0 ms against 300.0 ms");
}

}  // namespace
}  // namespace tracemill::history::test
