#include <algorithm>
#include <filesystem>
#include <iterator>

#include <fmt/core.h>

#include "stages/history/comparison.hpp"
#include "stages/history/names.hpp"
#include "stages/history/night_record.hpp"
#include "stages/history/pages.hpp"
#include "stages/history/publish.hpp"
#include "stages/history/register.hpp"
#include "stages/history/run_profile.hpp"
#include "stages/history/series.hpp"
#include "stages/history/wording.hpp"
#include "tracemill/jobs.hpp"
#include "tracemill/json_writer.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::history {
namespace {

constexpr ProblemKind ranks_lost{"ranks_lost", Severity::damage};
constexpr ProblemKind page_not_written{"page_not_written", Severity::damage};

class HistoryRecorder {
 public:
  explicit HistoryRecorder(Context& context) : context_(context) {}

  void take(const Batch<ProfileRecord>& records) {
    const JobInfo& info = this_job(context_.job());
    if (!info.leads_role) return;  // of a role's windows, one stands for the night
    const Options& options = context_.options();
    const RunProfile& profile = *records[0].profile;
    Store store(options.text("store"));
    const std::string job =
        series_for(context_.job(), store, options.text("job"), options.text("label"));
    const Judgement judgement = store.record(job, {options.text("label"), profile},
                                             context_.job().output_folder() + '/' + info.folder,
                                             options.real("threshold_pct"));
    const Regression& regression = judgement.regression;

    std::string quoted;
    append_json_string(quoted, job);
    context_.job().summarize("series", quoted);
    context_.job().summarize("regression", to_json(regression));
    for (std::string& line : console_lines(regression)) context_.job().announce(std::move(line));
    if (regression.verdict == Verdict::slower) context_.job().flag_regression();
    report_lost_ranks(profile, judgement.night.profile);
    emit_night(job, judgement);
    context_.create_file(night_markdown_name).write(to_markdown(job, judgement, now_ns()));
    context_.create_file(night_metrics_name).write(to_prometheus(job, judgement, now_ns()));
    for (const std::string& path : publish(store, job, judgement, options.flag("force"))) {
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
  void report_lost_ranks(const RunProfile& found, const RunProfile& judged) const {
    std::vector<int> lost;
    std::ranges::set_difference(ranks_of(judged), ranks_of(found), std::back_inserter(lost));
    if (lost.empty()) return;
    context_.report(ranks_lost, {},
                    fmt::format("no capture was found of ranks {}, which the night before had",
                                as_ranges(lost)));
  }

  void emit_night(const std::string& job, const Judgement& judgement) const {
    namespace fs = std::filesystem;
    // A browser follows the link by name, so links among the folders must not be resolved.
    const fs::path index = fs::absolute(context_.options().text("store")) / index_name;
    const fs::path output = fs::absolute(context_.job().output_folder());
    const fs::path way = index.lexically_normal().lexically_relative(output.lexically_normal());
    context_.emit(std::vector<NightRecord>{{.job = job,
                                            .label = judgement.night.label,
                                            .index = url_path(way.string()) + "#" + url_path(job),
                                            .sentences = sentences_of(judgement.regression),
                                            .regression = to_json(judgement.regression)}});
  }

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
      .output<NightRecord>("the night's verdict, for its report")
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
