#pragma once

#include "tracemill/stage.hpp"

namespace tracemill {

namespace database {

// The help of the ports that several stages have.
constexpr const char* strings_help = "from database_string_reader";
constexpr const char* runs_help = "from database_run_reader";

void register_run_reader(Registry& registry);
void register_kernel_reader(Registry& registry);
void register_task_stages(Registry& registry);
void register_timeline_reader(Registry& registry);
void register_analysis_readers(Registry& registry);
void register_memory_readers(Registry& registry);

}  // namespace database

inline void register_database_stages(Registry& registry) {
  database::register_run_reader(registry);
  database::register_kernel_reader(registry);
  database::register_task_stages(registry);
  database::register_timeline_reader(registry);
  database::register_analysis_readers(registry);
  database::register_memory_readers(registry);
}

}  // namespace tracemill
