#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "stages/history/names.hpp"
#include "stages/history/publish.hpp"
#include "stages/history/wording.hpp"
#include "tools/cli/commands.hpp"
#include "tracemill/text.hpp"

namespace tracemill::cli {

int accept_command(const Words& words) {
  Arguments arguments(
      "accept --store DIR [--job NAME]",
      "Takes the pace of the job's latest night for its normal one. That ends a "
      "standing regression\nor a creep, and ranks that were missing are no longer expected.",
      {"tracemill accept --store /srv/tracemill --job llama"});
  arguments.option("store", "DIR", "the folder of the history")
      .option("job", "NAME", "the series of nights, or NAME@ROLE; default: default");
  if (!arguments.parse(words)) return 0;
  arguments.operands(0, 0);
  const std::filesystem::path folder = arguments.required("store");
  const std::string job = arguments.value("job").value_or(std::string(history::default_job_name));
  if (!exists(folder / history::database_name)) {
    throw UsageError(
        fmt::format("{} is no store: it has no {}", folder.string(), history::database_name));
  }

  history::Store store(folder);
  const std::vector<history::RecordedNight> nights = store.nights(job);
  const auto latest = std::find_if(nights.rbegin(), nights.rend(), [](const auto& night) {
    return night.step_time_ms.has_value();
  });
  if (latest == nights.rend()) {
    throw UsageError(fmt::format("the job '{}' has no night with results; the store has: {}", job,
                                 join(store.jobs(), ", ")));
  }
  const auto record_again = [&](const history::RecordedNight& row, bool accepted) {
    history::Night night = store.load(job, row.label);
    night.accepted = accepted;
    return store.record(job, std::move(night), std::filesystem::path(store.folder()) / row.folder,
                        row.threshold_pct);
  };
  history::Judgement current = record_again(*latest, true);
  // A later night without results repeats what has just been accepted.
  if (!current_night(nights).step_time_ms) current = record_again(current_night(nights), false);
  history::tell_refusals(publish(store, job, current, false));
  fmt::print("Accepted {}, the step time of {}, as the normal one of {}.\n",
             history::milliseconds(*latest->step_time_ms), printable(latest->label),
             printable(job));
  return 0;
}

}  // namespace tracemill::cli
