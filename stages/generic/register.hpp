#pragma once

namespace tracemill {

class Registry;

void register_generic_stages(Registry& registry);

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

}  // namespace generic
}  // namespace tracemill
