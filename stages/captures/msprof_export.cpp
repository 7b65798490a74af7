#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stages/captures/layout.hpp"
#include "stages/captures/register.hpp"
#include "stages/raw/file_names.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/stage.hpp"
#include "tracemill/text.hpp"

namespace tracemill::captures {
namespace {

constexpr ProblemKind msprof_not_run{"msprof_not_run", Severity::damage};
constexpr ProblemKind msprof_failed{"msprof_failed", Severity::damage};

constexpr std::string_view log_name = "msprof.log";

using Command = std::vector<std::string>;

std::string shell_word(const std::string& word) {
  const auto is_plain = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           std::string_view("_-+=,./:@").find(c) != std::string_view::npos;
  };
  if (std::all_of(word.begin(), word.end(), is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word)
    quoted += c == '\'' ? std::string_view(R"('\'')") : std::string_view(&c, 1);
  return quoted + '\'';
}

/// To be run in order.
std::vector<Command> msprof_commands(const std::string& program, const std::string& prof_folder) {
  const std::string output = "--output=" + prof_folder;
  return {{program, "--export=on", output},
          {program, "--analyze=on", "--rule=communication,communication_matrix", output}};
}

/// As a user would type them.
std::string as_shell_text(const std::vector<Command>& commands) {
  std::vector<std::string> lines;
  for (Command words : commands) {
    std::transform(words.begin(), words.end(), words.begin(), shell_word);
    lines.push_back(join(words, " "));
  }
  return join(lines, " && ");
}

bool is_program(const std::string& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         ::access(path.c_str(), X_OK) == 0;
}

/// Empty if there is none.
std::string find_program(const std::string& name) {
  if (contains(name, "/")) return is_program(name) ? name : "";
  const char* search_path = std::getenv("PATH");
  for (const std::string_view folder : split(search_path == nullptr ? "" : search_path, ':')) {
    std::string path = fmt::format("{}/{}", folder, name);
    if (!folder.empty() && is_program(path)) return path;
  }
  return {};
}

bool has_file(const Folder* folder, std::string_view prefix) {
  return folder != nullptr && std::ranges::any_of(folder->files, [&](const std::string& file) {
           return file.starts_with(prefix);
         });
}

/// What an export lacks that its raw data promises; empty if nothing.
std::string_view lacking_from_export(const Folder& prof) {
  if (has_2023_export(prof)) return {};
  if (!has_current_export(prof)) return "export";
  const bool recorded_tasks = std::ranges::any_of(prof.folders, [](const Folder& device) {
    const Folder* data = device.child("data");
    return has_file(data, "stars_soc.data") || has_file(data, "hwts.data");
  });
  if (!recorded_tasks) return {};
  if (!has_file(prof.child(export_folder), "op_summary")) return "op_summary";
  const bool has_timeline = std::ranges::any_of(
      prof.child(export_folder)->files,
      [](const std::string& file) { return parse_input_name(file).role == role::timeline; });
  return has_timeline ? "" : "timeline";
}

std::string_view lacking_from_analysis(const Folder& prof) {
  const Folder* tables = prof.child(export_folder);
  const bool communicated =
      has_file(tables, "communication_statistic") || has_file(tables, "hccl_statistic");
  const bool lacks = communicated && !has_file(prof.child("analyze"), "communication.json");
  return lacks ? "communication.json" : "";
}

class MsprofExport {
 public:
  explicit MsprofExport(Context& context) : context_(context) {}

  Routine finish() {
    if (!start()) co_return;
    for (const Command& command : commands_) {
      launch(command);
      co_yield Pause::until_settled;
      if (failed_) break;
    }
  }

 private:
  bool start() {
    prof_folder_ = context_.capture().attribute(prof_folder_attribute);
    if (prof_folder_.empty()) return false;
    const bool is_needed =
        !context_.options().flag("decodes_raw") || !raw::is_decoded(context_.capture());
    if (!is_needed && !context_.options().flag("allow")) return false;
    const std::string& name = context_.options().text("program");
    const std::string program = find_program(name);
    const std::string obstacle = obstacle_to_running(name, !program.empty());
    if (!obstacle.empty()) {
      context_.report(msprof_not_run, {}, obstacle);
      return false;
    }
    commands_ = msprof_commands(program, prof_folder_);
    OutputFile& log = context_.create_file(log_name);
    log.write(as_shell_text(commands_) + '\n');
    log.close();
    log_path_ = log.staging_path();
    return true;
  }

  std::string obstacle_to_running(const std::string& name, bool found) const {
    const std::string& stage = context_.stage_name();
    std::vector<std::string> obstacles;
    if (!context_.options().flag("allow")) {
      obstacles.push_back(fmt::format(
          "to have tracemill export this raw capture with msprof, which writes into it, add "
          "--set {}.allow=true",
          stage));
    }
    if (!found) {
      obstacles.push_back(fmt::format(
          "{} is not {}: source CANN's set_env.sh, or give its path with --set {}.program=PATH",
          name, contains(name, "/") ? "an executable file" : "on PATH", stage));
    }
    return join(obstacles, "; ");
  }

  void launch(const Command& command) {
    const Options& options = context_.options();
    context_.launch({.arguments = command,
                     .log_path = log_path_,
                     .timeout_seconds = options.real("timeout"),
                     .max_at_once = static_cast<std::size_t>(options.integer("at_once"))},
                    [this, &command](const ProgramExit& exit) { judge(command, exit); });
  }

  /// msprof also exits with 0 when it has failed, so only its files tell.
  void judge(const Command& command, const ProgramExit& exit) {
    if (!exit.succeeded) return report_failure(command, exit.description);
    const std::list<Folder> prof = walk({&prof_folder_, 1}, {});
    const std::string_view lacking = &command == &commands_.front()
                                         ? lacking_from_export(prof.front())
                                         : lacking_from_analysis(prof.front());
    if (!lacking.empty())
      report_failure(command, fmt::format("{} but wrote no {}", exit.description, lacking));
  }

  // Reported rather than thrown, since a stage that throws loses its files, and so the log.
  void report_failure(const Command& command, std::string_view how) {
    failed_ = true;
    context_.report(msprof_failed, {},
                    fmt::format("{} {}; its output is in {}/{} under OUT", as_shell_text({command}),
                                how, context_.capture().name, log_name));
  }

  Context& context_;
  std::string prof_folder_;
  std::vector<Command> commands_;
  std::string log_path_;
  bool failed_ = false;
};

}  // namespace

std::string export_commands(const std::string& prof_folder) {
  return as_shell_text(msprof_commands("msprof", prof_folder));
}

void register_msprof_export(Registry& registry) {
  registry
      .add<MsprofExport>("msprof_export", Scope::capture,
                         "Runs CANN's msprof on each raw capture, before any other stage, and "
                         "keeps its output as msprof.log.")
      .option({.name = "allow",
               .kind = OptionKind::flag,
               .help = "consent to run msprof, which writes into the capture's PROF folder"})
      .option({.name = "decodes_raw",
               .kind = OptionKind::flag,
               .help = "the pipeline has the raw_ stages, so only what they refuse needs msprof"})
      .option({.name = "program", .fallback = "msprof", .help = "a path, or a name on PATH"})
      .option({.name = "at_once",
               .kind = OptionKind::integer,
               .fallback = "2",
               .help = "how many msprof processes may run at a time",
               .minimum = 1})
      .option({.name = "timeout",
               .kind = OptionKind::real,
               .fallback = "3600",
               .help = "seconds after which each command is stopped; 0 for never",
               .minimum = 0})
      .prepares_captures();
}

}  // namespace tracemill::captures
