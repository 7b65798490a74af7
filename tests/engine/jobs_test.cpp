// A run with several jobs.
#include "tracemill/jobs.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "tests/engine/toy_job.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::test {
namespace {

/// Says the state that its job is named after, and notes each of its turns outside OUT.
struct Assess {
  explicit Assess(Context& context) {
    Job& job = context.job();
    const JobInfo& own = this_job(job);
    std::string line = fmt::format("{} {} {} {} [{}]", own.folder, own.role, own.is_main,
                                   own.leads_role, as_ranges(ranks_left_out(job)));
    for (const JobInfo& other : all_jobs(job)) line += other.assessment.empty() ? " ?" : " known";
    engine::File(job.output_folder() + ".turns", engine::File::Mode::append).write(line + '\n');
    if (own.name == "silent") return;
    job.summarize("assessment", fmt::format(R"({{"state":"{}","message":"So it is."}})", own.name));
  }
};

/// Brings the job's rows to a revisit.
struct HandBack {
  explicit HandBack(Context& context) : context(context) {}
  void take(const Batch<Number>& numbers) { context.emit(numbers); }

  Context& context;
};

const std::string assessed = R"(
readers: {count: {type: count, to: 1}}
transforms: {back: {type: hand_back, inputs: [count]}}
sinks:
  all: {type: print, scope: job, inputs: [back], file: all.txt}
  own: {type: print, scope: capture, inputs: [back]}
  assess: {type: assess}
)";

/// Two captures for each job, which are ranks 2 × job and the next.
struct ToyJobs : ToyJob {
  explicit ToyJobs(std::vector<FoundJob> found)
      : ToyJob(2 * static_cast<int>(found.size())), jobs(std::move(found)) {
    registry.add<Assess>("assess", Scope::job, "");
    registry.add<HandBack>("hand_back", Scope::job, "")
        .input("numbers", &HandBack::take, "")
        .output<Number>("");
  }

  Discovery discover(std::span<const std::string> inputs, const std::string& out) const override {
    Discovery discovery = ToyJob::discover(inputs, out);
    discovery.jobs = jobs;
    for (FoundCapture& found : discovery.captures) {
      found.job = std::min<std::size_t>(found.capture.rank / 2, jobs.size() - 1);
    }
    return discovery;
  }

  std::vector<FoundJob> jobs;
};

TEST_CASE("each job has one turn and its own files, and the newest whole one gives the top level") {
  const ToyJobs run({{"faults", "a"}, {"healthy", "b"}, {"incomplete", "b", {6}}});
  CHECK(run.run(assessed).exit_status() == 3);
  CHECK(run.folder.read("out.turns") ==
        "jobs/faults a false true [] ? ? ?\n"
        "jobs/incomplete b false false [] known ? ?\n"
        "jobs/healthy b true true [] known ? known\n");
  CHECK(run.folder.read("out/jobs/faults/all.txt") == "0 0 even\n1 1000 even\n");
  CHECK(run.folder.read("out/jobs/healthy/all.txt") == "2 2000 even\n3 3000 even\n");
  CHECK(run.folder.read("out/all.txt") == run.folder.read("out/jobs/healthy/all.txt"));
  CHECK_CONTAINS(run.folder.read("out/rank_4/numbers.txt"), "4000");

  const std::string top = run.folder.read("out/summary.json");
  CHECK_CONTAINS(top,
                 R"("assessment":{"state":"faults","message":"faults: So it is.","job":"faults"})");
  CHECK_CONTAINS(top, R"("folder":"jobs/healthy","main":true,"status":"complete")");
  CHECK_CONTAINS(top, R"("status":"missing","job":"incomplete","in_job":false)");
  const std::string own = run.folder.read("out/jobs/faults/summary.json");
  CHECK_CONTAINS(own, R"({"format":1,"status":"complete")");
  CHECK_CONTAINS(own, R"("folder":".")");
  CHECK_CONTAINS(own, R"("job":"faults","in_job":true)");
}

TEST_CASE("the top-level assessment is the worst, and a job without one is not taken for healthy") {
  const auto worst_of = [](const char* older, const char* newer) {
    const ToyJobs run({{older}, {newer}});
    const std::vector<engine::JobReport> jobs = run.run(assessed).jobs;
    return std::ranges::find(jobs, true, &engine::JobReport::is_worst)->info.name;
  };
  CHECK(worst_of("faults", "incomplete") == "faults");
  CHECK(worst_of("incomplete", "not_judged") == "incomplete");
  CHECK(worst_of("not_judged", "inefficient") == "not_judged");
  CHECK(worst_of("healthy", "inefficient") == "inefficient");
  CHECK(worst_of("silent", "healthy") == "silent");
}

TEST_CASE("a rerun resumes, and removes what is tracemill's of jobs that are no more") {
  ToyJobs run({{"faults"}, {"healthy"}});
  run.run(assessed);
  const std::string summary = run.folder.read("out/summary.json");
  CHECK(run.run(assessed).captures_reused == 4);
  CHECK(run.folder.read("out/summary.json") == summary);

  run.folder.write("out/jobs/healthy/notes.txt", "mine");
  run.jobs = {{}};
  run.run("sinks: {assess: {type: assess}}");
  CHECK(run.folder.list("out/jobs") == std::vector<std::string>{"healthy/notes.txt"});
  CHECK_FALSE(run.folder.exists("out/jobs/faults"));
  CHECK_CONTAINS(run.folder.read("out/summary.json"), R"({"name":"job","role":"","folder":".")");
}

TEST_CASE("--ranks applies to each job, and drops one that has none of them") {
  ToyJobs run({{"faults"}, {"healthy"}, {"inefficient"}});
  run.settings.ranks = "0,5";
  CHECK(run.run(assessed).exit_status() == 0);
  CHECK(run.folder.read("out.turns") ==
        "jobs/faults  false false [1] ? ?\njobs/inefficient  true true [4] known ?\n");
}

TEST_CASE("someone else's file at the top level is not replaced by the main job's") {
  const ToyJobs run({{"faults"}, {"healthy"}});
  run.folder.write("out/all.txt", "mine");
  const auto report = run.run(assessed);
  CHECK(report.exit_status() == 3);
  CHECK_CONTAINS(problems_of(report), "all.txt exists and tracemill did not write it");
  CHECK(run.folder.read("out/all.txt") == "mine");
}

}  // namespace
}  // namespace tracemill::test
