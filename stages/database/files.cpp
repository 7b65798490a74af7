#include "stages/database/files.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "stages/captures/file_name.hpp"
#include "stages/database/source_vfs.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::database {
namespace {

constexpr auto contents_flags = std::to_array<std::pair<std::string_view, bool Contents::*>>({
    {"database_communicates", &Contents::communicates},
    {"database_has_python", &Contents::has_python},
    {"database_has_markers", &Contents::has_markers},
    {"database_has_analysis", &Contents::has_analysis},
    {"database_has_pool_totals", &Contents::has_pool_totals},
});

using Numbers = std::vector<std::int64_t> Contents::*;
constexpr auto contents_lists = std::to_array<std::pair<std::string_view, Numbers>>({
    {"database_devices", &Contents::devices},
    {"database_period", &Contents::period},
    {"database_steps", &Contents::steps},
});

}  // namespace

bool costs_timing(const Problem& problem) {
  return problem.severity == Severity::damage && problem.code.starts_with("database_") &&
         problem.code != side_table_damaged.code;
}

Contents contents_of(const Capture& capture) {
  Contents contents;
  for (const auto& [key, flag] : contents_flags) contents.*flag = capture.attribute(key) == "true";
  for (const auto& [key, list] : contents_lists) {
    for (const std::string_view item : split(capture.attribute(key), ',')) {
      if (const auto number = parse_integer(item)) (contents.*list).push_back(*number);
    }
  }
  return contents;
}

void set_contents(Capture& capture, const Contents& contents) {
  for (const auto& [key, flag] : contents_flags) {
    if (contents.*flag) capture.attributes.emplace_back(key, "true");
  }
  for (const auto& [key, list] : contents_lists) {
    if ((contents.*list).empty()) continue;
    capture.attributes.emplace_back(key, fmt::format("{}", fmt::join(contents.*list, ",")));
  }
}

bool has_main(const Capture& capture) {
  return !capture.files_of(role::database).empty();
}

bool has_analysis_file(const Capture& capture) {
  return !capture.files_of(role::analysis_database).empty();
}

bool has_whole_timeline(const Capture& capture) {
  if (!has_main(capture)) return false;
  const Contents contents = contents_of(capture);
  return contents.has_python ||
         (contents.has_markers && std::ranges::none_of(capture.files, [](const InputFile& file) {
            return contains(file.role, role::op_range);  // of any framework and version
          }));
}

bool launches_from_cann(const Capture& capture) {
  return has_whole_timeline(capture) && !contents_of(capture).has_python;
}

bool has_pool_totals(const Capture& capture) {
  return has_main(capture) && contents_of(capture).has_pool_totals;
}

std::string_view companion_ending(std::string_view name) {
  name = captures::uncompressed_name(name);
  for (const std::string_view ending : {".db-wal", ".db-journal", ".db-shm"}) {
    if (name.ends_with(ending)) return ending.substr(ending.find('-'));
  }
  return {};
}

Sources sources_of(const InputFile& database, const std::vector<const InputFile*>& files,
                   const std::function<const Source&(const InputFile&)>& open) {
  Sources sources{.main = &open(database)};
  const std::string stem(captures::uncompressed_name(database.name));
  for (const InputFile* file : files) {
    const std::string_view name = captures::uncompressed_name(file->name);
    if (name == stem + "-wal") sources.log = &open(*file);
    if (name == stem + "-journal") sources.journal = &open(*file);
  }
  return sources;
}

Sources sources_of(const Context& context, std::string_view file_role) {
  const Capture& capture = context.capture();
  return sources_of(*capture.files_of(file_role).at(0), capture.files_of(role::database_log),
                    [&](const InputFile& file) -> const Source& { return context.open(file); });
}

}  // namespace tracemill::database
