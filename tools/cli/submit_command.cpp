#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <stdexcept>
#include <utility>

#define BOOST_PROCESS_USE_STD_FS
#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/io.hpp>
#include <boost/process/search_path.hpp>
#include <fmt/core.h>

#include "engine/files/file.hpp"
#include "tools/cli/commands.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::cli {
namespace {

namespace fs = std::filesystem;
namespace process = boost::process;

/// As a shell reads it back into the same word, whatever it holds.
std::string shell_quoted(std::string_view word) {
  std::string quoted = "'";
  for (const char character : word) {
    quoted += character == '\'' ? std::string(R"('\'')") : std::string(1, character);
  }
  return quoted + "'";
}

std::string shell_quoted(const Words& words) {
  Words quoted;
  for (const std::string& word : words) quoted.push_back(shell_quoted(word));
  return join(quoted, " ");
}

/// A folder's path as part of the file name pattern of --output.
std::string as_log_pattern(std::string_view folder) {
  // Slurm expands no % in a pattern that has a backslash.
  const char special = contains(folder, "\\") ? '\\' : '%';
  std::string pattern;
  for (const char character : folder) pattern.append(character == special ? 2 : 1, character);
  return pattern;
}

/// An id means something only on its cluster, which sbatch names if it was given some to choose
/// from.
struct QueuedJob {
  std::string id;
  std::string cluster;
};

/// Runs sbatch and returns its exit status, which with --wait is the job's. `on_queued` gets the
/// job as soon as it has an id. Throws if sbatch is missing or queues nothing.
int sbatch(const Words& arguments, const std::function<void(const QueuedJob&)>& on_queued) {
  const std::string program = process::search_path("sbatch");
  if (program.empty()) {
    throw std::runtime_error(
        "sbatch is not on the PATH; without Slurm, use `run --shard I/N` and then `merge`");
  }
  Words words = {"--parsable"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  process::ipstream output;
  process::child child(process::exe = program, process::args = words, process::std_out > output);

  bool queued = false;
  for (std::string line; std::getline(output, line);) {
    // "JOB" or "JOB;CLUSTER". A site's wrapper may print other lines.
    const std::vector<std::string_view> parts = split(line, ';');
    if (!parse_integer(parts.front()) || std::exchange(queued, true)) continue;
    on_queued({std::string(parts.front()), std::string(parts.size() > 1 ? trim(parts[1]) : "")});
  }
  child.wait();
  if (!queued) {
    throw std::runtime_error(
        fmt::format("sbatch queued no job, and exited with status {}", child.exit_code()));
  }
  return child.exit_code();
}

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

void say(const std::string& line) {
  fmt::print("{}\n", printable(line));
  std::fflush(stdout);
}

std::vector<int> chosen_shards(const Arguments& arguments, std::int64_t count) {
  if (count > max_shards) throw UsageError(fmt::format("--shards is at most {}", max_shards));
  const std::string text = arguments.value("only").value_or("");
  const std::optional<NumberSet> only = NumberSet::parse(text);
  std::vector<int> shards;
  for (int shard = 0; only && shard < count; ++shard) {
    if (only->contains(shard)) shards.push_back(shard);
  }
  if (shards.empty()) {
    throw UsageError(fmt::format("--only takes shards from 0 to {}, not '{}'", count - 1, text));
  }
  return shards;
}

void check_sbatch_arguments(const Words& words) {
  for (const std::string& word : words) {
    const std::string name = word.substr(0, word.starts_with("--") ? word.find('=') : 2);
    for (const char* ours : {"--array", "-a", "--wrap", "--wait", "-W"}) {
      if (name != ours) continue;
      throw UsageError(
          fmt::format("submit sets sbatch's {} itself; see --shards and --wait", name));
    }
  }
}

class Submission {
 public:
  Submission(const Arguments& arguments, Words inputs, Words sbatch_arguments)
      : arguments_(arguments),
        inputs_(std::move(inputs)),
        sbatch_arguments_(std::move(sbatch_arguments)),
        output_(fs::absolute(arguments.required("output"))),
        logs_(output_ / state_folder_name / "slurm") {
    arguments.required("shards");
    shard_count_ = *arguments.number("shards", 1);
    shards_ = chosen_shards(arguments, shard_count_);
  }

  /// A mistake should show now, and not in a log after hours in the queue.
  void check() const {
    check_sbatch_arguments(sbatch_arguments_);
    for (const std::string& input : inputs_) {
      if (!fs::exists(input)) throw UsageError(fmt::format("{} does not exist", input));
    }
    check_run_flags(arguments_, pipeline());
  }

  QueuedJob queue_shards() const {
    Words run = {"run", "--output=" + output_.string(), "--pipeline=" + pipeline()};
    append(run, flags_for_run(arguments_));
    for (const std::string& input : inputs_) run.push_back(fs::absolute(input));
    // `auto` takes the count from the array, which is right only if the array is whole.
    const std::string shard = std::ssize(shards_) == shard_count_
                                  ? "auto"
                                  : fmt::format("\"$SLURM_ARRAY_TASK_ID/{}\"", shard_count_);
    Words words = job("shard", "%A_%a", shell_quoted(run) + " --shard " + shard);
    words.push_back("--array=" + as_ranges(shards_));

    engine::make_folders(logs_);
    QueuedJob array;
    sbatch(words, [&](const QueuedJob& queued) { array = queued; });
    say(fmt::format("Queued {} as job array {}. Logs are in {}", counted(shards_.size(), "shard"),
                    array.id, logs_.string()));
    return array;
  }

  int queue_merge(const QueuedJob& array) const {
    Words merge = {"merge", output_};
    append(merge, flags_for_merge(arguments_));
    Words words = job("merge", "%j", shell_quoted(merge));
    // These come last, to replace a dependency or clusters that the user meant for the shards.
    if (!array.cluster.empty()) words.push_back("--clusters=" + array.cluster);
    words.push_back("--dependency=afterany:" + array.id);
    if (arguments_.has("wait")) words.emplace_back("--wait");

    const std::string summary = output_ / "summary.json";
    const std::optional<engine::FileStamp> earlier_summary = engine::stamp_of(summary);
    std::string merge_job;
    const int status = sbatch(words, [&](const QueuedJob& queued) {
      merge_job = queued.id;
      say(fmt::format("Queued the merge as job {}.", merge_job));
    });
    if (!arguments_.has("wait")) return status;

    const fs::path log = logs_ / fmt::format("merge-{}.log", merge_job);
    if (exists(log)) fmt::print("{}", engine::read_file(log));
    // sbatch also exits with 0 for a job that was cancelled before it started.
    if (status == 0 && !exists(log) && engine::stamp_of(summary) == earlier_summary) {
      throw std::runtime_error(fmt::format("the merge, job {}, did not run", merge_job));
    }
    return status;
  }

 private:
  std::string pipeline() const { return arguments_.value("pipeline").value_or("full"); }

  /// The user's arguments come after ours, so that they can replace the name and the log.
  Words job(std::string_view kind, std::string_view log_id, const std::string& command) const {
    Words words = {
        fmt::format("--job-name=tracemill-{}", kind),
        fmt::format("--output={}/{}-{}.log", as_log_pattern(logs_.string()), kind, log_id),
        fmt::format("--wrap=exec {} {}", shell_quoted(fs::canonical("/proc/self/exe").string()),
                    command)};
    append(words, sbatch_arguments_);
    return words;
  }

  const Arguments& arguments_;
  Words inputs_;
  Words sbatch_arguments_;
  fs::path output_;
  fs::path logs_;
  std::int64_t shard_count_ = 0;
  std::vector<int> shards_;
};

}  // namespace

int submit_command(const Words& words) {
  Arguments arguments(
      "submit INPUT... -o OUT --shards N [OPTIONS] [-- SBATCH_ARGS]",
      "Queues a run on Slurm: a job array with a task for each shard, and then their merge. If a\n"
      "shard does not finish, submit again; finished captures are skipped.",
      {"tracemill submit /shared/job42 -o /shared/results --shards 8 --wait -- -c 16 --mem=32G"});
  arguments.option("output,o", "OUT", "the folder for the results, which every node must reach")
      .option("shards", "N", "how many shares to divide the captures into")
      .option("only", "SHARDS", "queue only these shards, such as 0,5-7, and the merge")
      .flag("wait", "wait for the merge, print its output and exit with its status")
      .option("pipeline,p", "PIPELINE", "as for run");
  declare_run_flags(arguments);
  const auto separator = std::ranges::find(words, "--");
  if (!arguments.parse({words.begin(), separator})) return 0;

  const Submission submission(arguments, arguments.operands(1, words.size()),
                              {separator == words.end() ? separator : separator + 1, words.end()});
  submission.check();
  return submission.queue_merge(submission.queue_shards());
}

}  // namespace tracemill::cli
