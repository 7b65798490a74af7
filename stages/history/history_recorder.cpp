#include <fmt/core.h>

#include "stages/history/comparison.hpp"
#include "stages/history/names.hpp"
#include "stages/history/publish.hpp"
#include "stages/history/register.hpp"
#include "stages/history/run_profile.hpp"
#include "stages/history/store.hpp"
#include "stages/history/wording.hpp"
#include "tracemill/jobs.hpp"

namespace tracemill::history {
namespace {

constexpr ProblemKind page_not_written{"page_not_written", Severity::damage};

class HistoryRecorder {
 public:
  explicit HistoryRecorder(Context& context) : context_(context) {}

  void take(const Batch<ProfileRecord>& records) {
    if (!this_job(context_.job()).is_main) return;  // a label stands for one night of one job
    const Options& options = context_.options();
    const std::string& job = options.text("job");
    const Night night{options.text("label"), *records[0].profile};

    Store store(options.text("store"));
    const Regression regression =
        store.record(job, night, context_.job().output_folder(), options.real("threshold_pct"));

    context_.job().summarize("regression", to_json(regression));
    for (std::string& line : console_lines(regression)) context_.job().announce(std::move(line));
    if (regression.verdict == Verdict::slower) context_.job().flag_regression();
    context_.create_file(night_markdown_name).write(to_markdown(job, night, regression));
    context_.create_file(night_metrics_name).write(to_prometheus(job, night.profile, regression));
    for (const std::string& path : publish(store, job, night, regression, options.flag("force"))) {
      context_.report(page_not_written, {path}, std::string(foreign_page_message));
    }
  }

  static void check(Check& check) {
    const Options& options = check.options();
    if (options.text("store").empty()) {
      check.error("store",
                  "there is no history store; use `tracemill nightly INPUT --store DIR`, or set "
                  "this stage's options `store` and `label`");
      return;
    }
    if (const auto fault = job_name_fault(options.text("job"))) check.error("job", *fault);
    if (const auto fault = label_fault(options.text("label"))) check.error("label", *fault);
  }

 private:
  Context& context_;
};

}  // namespace

void register_history_recorder(Registry& registry) {
  registry
      .add<HistoryRecorder>(
          "history_recorder", Scope::job,
          "Records the run in a history store and judges it against the job's recent nights. Adds "
          "`regression` to summary.json, writes summary.md and metrics.prom, and refreshes the "
          "store's index.html. `tracemill nightly` sets its options.")
      .input("profile", &HistoryRecorder::take, "the run's profile")
      .option({.name = "store", .help = "the folder of history.db; made if need be"})
      .option({.name = "job",
               .fallback = std::string(default_job_name),
               .help = "the series of nights that this run belongs to"})
      .option({.name = "label", .help = "the night's name; recording it again replaces it"})
      .option({.name = "threshold_pct",
               .kind = OptionKind::real,
               .fallback = fmt::format("{:g}", default_threshold_pct),
               .help = "the smallest change that counts, in percent",
               .minimum = 0})
      .option({.name = "force",
               .kind = OptionKind::flag,
               .help = "replace the store's pages even where tracemill did not write them"})
      .check(&HistoryRecorder::check);
}

}  // namespace tracemill::history
