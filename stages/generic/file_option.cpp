#include <fmt/core.h>

#include "stages/generic/mistakes.hpp"
#include "stages/generic/register.hpp"
#include "tracemill/discovery.hpp"
#include "tracemill/text.hpp"

namespace tracemill::generic {
namespace {

/// Empty if nothing is wrong.
std::string_view fault_of(std::string_view path, Scope scope) {
  if (path.starts_with('/')) return "must be relative, since results stay inside OUT";
  for (const std::string_view part : split(path, '/')) {
    if (part == "..") return "must not hold '..', since results stay inside OUT";
    if (part.empty() || part == ".") return "must be like 'name.csv' or 'folder/name.csv'";
    if (part == state_folder_name) return "lies in the folder that tracemill keeps for itself";
  }
  if (contains(path, std::string_view("\0", 1))) return "must not hold a null character";
  if (scope == Scope::job && path == "summary.json") return "is the run's own summary";
  return {};
}

}  // namespace

Option file_option(std::string_view extension) {
  return {.name = "file",
          .help = fmt::format("its path in the capture's folder or, in job scope, in OUT; by "
                              "default the stage's name and `{}`",
                              extension)};
}

void check_file_option(Check& check) {
  const std::string& path = check.options().text("file");
  if (path.empty()) return;
  const std::string_view fault = fault_of(path, check.scope());
  if (!fault.empty()) Mistakes(check).add("file", fmt::format("'{}' {}", path, fault));
}

OutputFile& create_chosen_file(const Context& context, std::string_view extension) {
  const std::string& path = context.options().text("file");
  return context.create_file(path.empty() ? context.stage_name() + std::string(extension) : path);
}

}  // namespace tracemill::generic
