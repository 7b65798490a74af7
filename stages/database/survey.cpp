#include "stages/database/survey.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/hccl.hpp"
#include "tracemill/discovery.hpp"
#include "tracemill/json_writer.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::database {
namespace {

constexpr std::size_t most_devices = 64;

bool has_rows(Connection& connection, std::string_view table, const char* column) {
  const auto pass_over = [](Cell /*any*/) {};
  return connection.scan(table, {column}, pass_over, first_few).rows > 0;
}

std::optional<std::int64_t> device_in(Cell cell) {
  const std::optional<std::int64_t> device = cell.integer_or_none();
  return device && *device >= 0 && *device <= INT16_MAX ? device : std::nullopt;
}

void widen(std::vector<std::int64_t>& extent, std::int64_t value) {
  if (extent.empty()) extent = {value, value};
  extent = {std::min(extent.front(), value), std::max(extent.back(), value)};
}

/// One damaged cell must not date the capture, so only starts within a day of the median count.
std::vector<std::int64_t> period_of(std::vector<Nanoseconds> starts) {
  constexpr Nanoseconds day = Nanoseconds{24} * 3600 * 1'000'000'000;
  std::erase_if(starts, [](Nanoseconds start) {
    return start < earliest_epoch_time || start > 4 * earliest_epoch_time;
  });
  std::ranges::sort(starts);
  std::vector<std::int64_t> period;
  for (const Nanoseconds start : starts) {
    if (std::abs(start - starts[starts.size() / 2]) < day) widen(period, start);
  }
  return period;
}

void add_work(Survey& survey, std::optional<std::int64_t> device, double work) {
  if (device && (survey.work.size() < most_devices || survey.work.contains(*device))) {
    survey.work[*device] += work;
  }
}

void list_devices(Survey& survey) {
  for (const auto& [device, work] : survey.work) survey.contents.devices.push_back(device);
}

}  // namespace

Preview::Preview(const InputFile& database, const std::vector<const InputFile*>& files)
    : connection_(sources_of(database, files, [this](const InputFile& file) -> const Source& {
        return *sources_.emplace_back(open_outside_stage(file));
      })) {}

void Survey::add_main(Connection& main) {
  contents.has_python = has_rows(main, "PYTORCH_API", "name?");
  contents.communicates = has_rows(main, "COMMUNICATION_OP", "opId?");
  contents.has_pool_totals = main.has("MEMORY_RECORD");
  main.scan("STEP_TIME", {"id"}, [&](Cell step) { widen(contents.steps, step.integer()); });
  contents.has_markers = !contents.steps.empty();
  main.scan(
      "HOST_INFO", {"hostName"}, [&](Cell name) { host = name.text(); }, first_few);
  repair_utf8(host);

  std::set<std::optional<std::int64_t>> named;
  main.scan(
      "NPU_INFO", {"id"}, [&](Cell id) { named.insert(device_in(id)); }, first_few);
  const auto take_rank = [&](Cell rank, Cell device) {
    named.insert(device_in(device));
    if (rank.integer() >= 0) ranks.try_emplace(device_in(device).value_or(-1), rank.integer());
  };
  main.scan("RANK_DEVICE_MAP", {"rankId", "deviceId?"}, take_rank, first_few);

  std::vector<Nanoseconds> starts;
  const auto take_task = [&](Cell start, Cell device) {
    named.insert(device_in(device));
    add_work(*this, device_in(device), 1);
    starts.push_back(start.integer());
  };
  for (const Part& part : {first_few, last_few}) {
    main.scan("TASK", {"startNs", "deviceId?"}, take_task, part);
  }
  contents.period = period_of(std::move(starts));
  named.erase(std::nullopt);
  if (named.size() > 1) {
    work.clear();
    main.scan("TASK", {"deviceId"}, [&](Cell device) { add_work(*this, device_in(device), 1); });
  }
  list_devices(*this);
}

void Survey::add_analysis(Connection& analysis) {
  std::vector<Nanoseconds> starts;
  for (const Part& part : {first_few, last_few}) {
    const auto take = [&](Cell start) {
      constexpr double latest_us = 4e15;
      starts.push_back(static_cast<Nanoseconds>(std::clamp(start.real(), 0.0, latest_us)) * 1000);
    };
    const Scan scan = analysis.scan("CommAnalyzerTime", {"start_timestamp"}, take, part);
    contents.has_analysis |= scan.rows > 0 || !scan.failure.empty();
  }
  contents.communicates |= contents.has_analysis;
  if (contents.period.empty()) contents.period = period_of(std::move(starts));

  const bool knows_devices = !contents.devices.empty();
  analysis.scan("StepTraceTime", {"deviceId?", "step", "computing", "communication_not_overlapped"},
                [&](Cell device, Cell step, Cell computing, Cell exposed) {
                  if (const auto number = step.integer_or_none()) widen(contents.steps, *number);
                  if (knows_devices) return;
                  add_work(*this, device_in(device), computing.real() + exposed.real());
                });
  if (!knows_devices) list_devices(*this);
}

std::optional<JsonDocument> declared_metadata(Connection& main) {
  std::map<std::string, std::string> members;
  main.scan("META_DATA", {"name", "value"}, [&](Cell name, Cell value) {
    if (name.text() != "distributed_args" && name.text() != "parallel_group_info") return;
    members.try_emplace(std::string(name.text()), value.text());
  });
  if (members.empty()) return std::nullopt;
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  for (const auto& [key, value] : members) json.key(key).raw(value);
  json.end_object();
  try {
    return JsonDocument(std::move(text), main.file());
  } catch (const InputError&) {
    throw InputError({main.file()}, "table META_DATA declares the job's layout in damaged JSON");
  }
}

std::optional<JsonDocument> declared_metadata(const Context& context) {
  if (!has_main(context.capture())) return std::nullopt;
  Connection main(sources_of(context, role::database));
  return declared_metadata(main);
}

std::set<std::string> groups_in(const Capture& capture) {
  const bool is_analysed = contents_of(capture).has_analysis;
  const auto files = capture.files_of(is_analysed ? role::analysis_database : role::database);
  if (files.empty()) return {};
  Preview preview(*files.front(), capture.files_of(role::database_log));
  Connection& connection = preview.connection();
  std::set<std::string> hashes;
  Scan scan;
  if (is_analysed) {
    scan = connection.scan("CommAnalyzerTime", {"group_name"},
                           [&](Cell group) { hashes.emplace(group.text()); });
  } else {
    std::set<std::int64_t> ids;
    scan = connection.scan("COMMUNICATION_OP", {"groupName"},
                           [&](Cell group) { ids.insert(group.integer()); });
    connection.scan("STRING_IDS", {"id", "value"}, [&](Cell id, Cell name) {
      if (ids.erase(id.integer()) > 0) hashes.insert(hash_of_group(name.text()));
    });
    if (!ids.empty()) return {};
  }
  if (!scan.failure.empty()) hashes.clear();
  return hashes;
}

std::string hash_of_group(std::string_view name) {
  return std::ranges::all_of(name, is_digit) ? std::string(name) : hccl::group_hash(name);
}

}  // namespace tracemill::database
