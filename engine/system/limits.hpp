// What this process may use, which in a container or a Slurm job is less than the machine has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace tracemill {

// `root` is put before /proc and /sys.

std::size_t usable_cpus(const std::string& root = {});
std::uint64_t usable_memory(const std::string& root = {});

}  // namespace tracemill
