#pragma once

#include "tracemill/stage.hpp"

namespace tracemill {

namespace generic {

void register_csv_reader(Registry& registry);
void register_filter(Registry& registry);
void register_select(Registry& registry);
void register_aggregate(Registry& registry);
void register_top(Registry& registry);
void register_join(Registry& registry);
void register_csv(Registry& registry);
void register_jsonl(Registry& registry);
void register_sqlite(Registry& registry);

// The option `file`, which every generic sink has.

Option file_option(std::string_view extension);

/// Refuses a path that leaves OUT, or that names one of the engine's own files.
void check_file_option(Check& check);

/// By default the file has the stage's name.
OutputFile& create_chosen_file(const Context& context, std::string_view extension);

}  // namespace generic

inline void register_generic_stages(Registry& registry) {
  generic::register_csv_reader(registry);
  generic::register_filter(registry);
  generic::register_select(registry);
  generic::register_aggregate(registry);
  generic::register_top(registry);
  generic::register_join(registry);
  generic::register_csv(registry);
  generic::register_jsonl(registry);
  generic::register_sqlite(registry);
}

}  // namespace tracemill
