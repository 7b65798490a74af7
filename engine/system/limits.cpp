#include "engine/system/limits.hpp"

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

/// The folders of this process's control groups and of their ancestors, in both cgroup versions.
std::vector<std::string> control_group_folders(const std::string& root) {
  std::vector<std::string> folders;
  std::ifstream memberships(root + "/proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    const auto fields = split(line, ':');
    if (fields.size() < 3) continue;
    // The path is all the rest: containerd's have colons of their own.
    const auto path = std::string_view(line).substr(fields[0].size() + fields[1].size() + 2);
    for (std::string_view group = path;; group = group.substr(0, group.rfind('/'))) {
      folders.push_back(fmt::format("{}/sys/fs/cgroup/{}{}/", root, fields[1], group));
      if (!contains(group, "/")) break;
    }
  }
  return folders;
}

/// The file's leading positive numbers. "max" and -1 mean no limit.
std::vector<std::uint64_t> limits_in(const std::string& path) {
  std::vector<std::uint64_t> numbers;
  std::ifstream file(path);
  for (std::string word; file >> word && parse_integer(word).value_or(0) > 0;) {
    numbers.push_back(*parse_integer(word));
  }
  return numbers;
}

}  // namespace

std::size_t usable_cpus(const std::string& root) {
  cpu_set_t allowed;
  std::size_t cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                         ? CPU_COUNT(&allowed)
                         : sysconf(_SC_NPROCESSORS_ONLN);
  for (const std::string& folder : control_group_folders(root)) {
    std::vector<std::uint64_t> quota_and_period;
    for (const char* name : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
      for (const auto number : limits_in(folder + name)) quota_and_period.push_back(number);
    }
    if (quota_and_period.size() != 2) continue;
    cpus = std::min<std::size_t>(cpus, 1 + (quota_and_period[0] - 1) / quota_and_period[1]);
  }
  return cpus;
}

std::uint64_t usable_memory(const std::string& root) {
  std::uint64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (rlimit address_space{}; getrlimit(RLIMIT_AS, &address_space) == 0) {
    bytes = std::min<std::uint64_t>(bytes, address_space.rlim_cur);
  }
  for (const std::string& folder : control_group_folders(root)) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      for (const auto limit : limits_in(folder + name)) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

}  // namespace tracemill
