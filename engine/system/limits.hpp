// What this process may use, which in a container or a Slurm job is less than the machine has.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tracemill {

std::size_t usable_cpus();
std::uint64_t usable_memory();

}  // namespace tracemill
