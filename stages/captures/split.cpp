
#include <set>

#include <fmt/core.h>

#include "stages/captures/candidate.hpp"

namespace tracemill::captures {
namespace {

constexpr ProblemKind file_of_several_devices{"file_of_several_devices", Severity::note};

/// In <name>_<device>_<model>_<iteration>.
constexpr std::size_t numbers_of_2023_name = 3;

/// Everything but the files.
Candidate part_of(const Candidate& whole, const std::string& subfolder) {
  Candidate part = whole;
  part.files.clear();
  part.subfolder += part.subfolder.empty() ? subfolder : '/' + subfolder;
  return part;
}

std::set<int> find_devices(Candidate& whole) {
  if (!whole.database_devices.empty()) {
    return {whole.database_devices.begin(), whole.database_devices.end()};
  }
  std::set<int> devices;
  for (CandidateFile& file : whole.files) {
    if (!file.device && file.name.numbers.size() == numbers_of_2023_name) {
      file.device = file.name.numbers.front();
      whole.info.layout_2023 |= whole.prof == nullptr;
    }
    if (file.device) devices.insert(*file.device);
  }
  if (whole.prof != nullptr && !whole.info.layout_2023) {
    for (const Folder& child : whole.prof->folders) {
      if (const auto device = device_number(child.name)) devices.insert(*device);
    }
  }
  return devices;
}

/// The framework's files are about the device that its process used, called the owner.
Candidate device_part(const Candidate& whole, int device, bool is_owner) {
  Candidate part = part_of(whole, fmt::format("device_{}", device));
  part.device = device;
  // One run of msprof exports them all.
  if (!is_owner) part.state = FoundCapture::State::ready;
  for (CandidateFile file : whole.files) {
    if (file.device && file.device != device) continue;
    if (!file.device) {
      const bool is_owners =
          file.name.origin == Origin::framework || file.name.role == role::profiler_info;
      if (is_owners && !is_owner) continue;
      part.info.shares_export |= file.name.origin == Origin::msprof;
      if (file.name.origin == Origin::msprof_analysis ||
          file.name.role == role::analysis_database) {
        part.report(file_of_several_devices, {file.input.name},
                    "not used: the export has several devices, and this file does not say whose "
                    "operators it lists");
        file.ignore();
      }
    }
    part.files.push_back(std::move(file));
  }
  part.survey.contents.has_analysis &=
      part.has(role::analysis_database) || part.has(role::communication);
  return part;
}

std::set<int> ranks_named(const Candidate& loose, bool data_only) {
  std::set<int> ranks;
  for (const CandidateFile& file : loose.files) {
    const Origin origin = file.name.origin;
    const bool is_data = origin == Origin::framework || origin == Origin::database;
    if (file.name.rank && (!data_only || is_data)) ranks.insert(*file.name.rank);
  }
  return ranks;
}

/// For an export that does not declare its rank. Early versions named files after the device.
std::optional<int> likely_rank(const Candidate& capture, const std::set<int>& named, bool alone) {
  if (alone && named.size() == 1) return *named.begin();
  return capture.device && named.contains(*capture.device) ? capture.device : std::nullopt;
}

}  // namespace

std::vector<Candidate> split_by_device(Candidate whole) {
  const std::set<int> devices = find_devices(whole);
  std::vector<Candidate> parts;
  const bool has_tasks =
      whole.has(Origin::msprof) || whole.has(role::database) || whole.has(role::raw_data);
  if (devices.size() < 2 || !has_tasks) {
    if (devices.size() == 1) whole.device = *devices.begin();
    parts.push_back(std::move(whole));
    return parts;
  }
  const std::optional<int> declared = framework_device(whole);
  const int owner = declared && devices.contains(*declared) ? *declared : *devices.begin();
  parts.push_back(device_part(whole, owner, true));
  for (const int device : devices) {
    if (device != owner) parts.push_back(device_part(whole, device, false));
  }
  return parts;
}

void separate_device_ranks(std::span<Candidate> devices) {
  std::set<int> taken;
  for (Candidate& device : devices) {
    if (device.rank && !taken.insert(*device.rank).second) device.rank.reset();
  }
}

std::vector<Candidate> split_by_rank(Candidate loose) {
  const std::set<int> ranks = ranks_named(loose, true);
  std::vector<Candidate> parts;
  if (ranks.size() < 2) {
    parts.push_back(std::move(loose));
    return parts;
  }
  for (const int rank : ranks) {
    Candidate& part = parts.emplace_back(part_of(loose, fmt::format("rank_{}", rank)));
    for (const CandidateFile& file : loose.files) {
      const bool is_shared = file.name.origin == Origin::host || file.name.role.empty() ||
                             file.name.role == role::profiler_metadata;
      if (file.name.rank == rank || is_shared) part.files.push_back(file);
    }
  }
  std::erase_if(loose.files, [](const CandidateFile& file) { return file.name.rank.has_value(); });
  if (loose.has_data()) parts.push_back(std::move(loose));
  return parts;
}

void hand_out_by_rank(Candidate& loose, std::span<Candidate> below) {
  std::vector<Candidate*> exports;
  for (Candidate& capture : below) {
    const bool is_beside = capture.folder->path == loose.folder->path + '/' + capture.folder->name;
    if (is_beside && capture.prof == capture.folder) exports.push_back(&capture);
  }
  const std::set<int> named = ranks_named(loose, false);
  std::set<int> served;
  for (Candidate* capture : exports) {
    if (!capture->rank) capture->rank = likely_rank(*capture, named, exports.size() == 1);
    if (!capture->rank) continue;
    served.insert(*capture->rank);
    const bool is_analysed = capture->info.kind == CaptureKind::analysed;
    std::vector<CandidateFile> received;
    for (const CandidateFile& file : loose.files) {
      const bool is_wanted =
          file.name.rank == capture->rank || file.name.role == role::profiler_metadata;
      if (!is_wanted || capture->has(file.name.role)) continue;
      if (is_analysed && file.name.origin != Origin::metadata) continue;
      received.emplace_back(file).input.name.insert(0, "../");
    }
    const std::size_t first = capture->files.size();
    capture->files.insert(capture->files.end(), received.begin(), received.end());
    read_settings(*capture, first);
  }
  std::erase_if(loose.files, [&](const CandidateFile& file) {
    return file.name.rank && served.contains(*file.name.rank);
  });
}

}  // namespace tracemill::captures
