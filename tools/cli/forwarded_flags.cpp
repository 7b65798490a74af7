#include "tools/cli/forwarded_flags.hpp"

#include <fmt/core.h>

#include "engine/base/number_set.hpp"
#include "engine/base/numbers.hpp"
#include "tools/cli/workbench.hpp"

namespace tracemill::cli {
namespace {

void forward_values(const Arguments& arguments, const Words& names, Words& words) {
  for (const std::string& name : names) {
    if (const auto value = arguments.value(name)) words.insert(words.end(), {"--" + name, *value});
  }
}

}  // namespace

void declare_forwarded_flags(Arguments& arguments) {
  arguments.option("ranks", "LIST", "as for run").option("steps", "LIST", "as for run");
  Workbench::declare_flags(arguments);
  arguments.option("threads", "N", "as for run")
      .option("memory", "SIZE", "as for run")
      .flag("force", "as for run")
      .flag("stats", "as for run")
      .flag("quiet,q", "as for run");
}

void check_forwarded_flags(const Arguments& arguments, const std::string& pipeline) {
  arguments.number("threads", 1);
  if (const auto size = arguments.value("memory");
      size && parse_byte_size(*size).value_or(0) == 0) {
    throw UsageError(fmt::format("--memory takes a size like 4G, not '{}'", *size));
  }
  if (const auto ranks = arguments.value("ranks"); ranks && !NumberSet::parse(*ranks)) {
    throw UsageError(fmt::format("--ranks takes a list like 0-7,16, not '{}'", *ranks));
  }
  Workbench(arguments).load_pipeline(pipeline);
}

Words flags_for_run(const Arguments& arguments) {
  Words words = flags_for_merge(arguments);
  forward_values(arguments, {"ranks", "steps"}, words);
  for (const char* name : {"set", "plugin"}) {
    for (const std::string& value : arguments.values(name)) {
      words.push_back(fmt::format("--{}={}", name, value));
    }
  }
  return words;
}

Words flags_for_merge(const Arguments& arguments) {
  Words words;
  forward_values(arguments, {"threads", "memory"}, words);
  for (const std::string name : {"force", "stats", "quiet"}) {
    if (arguments.has(name)) words.push_back("--" + name);
  }
  return words;
}

}  // namespace tracemill::cli
