#include "stages/generic/register.hpp"

namespace tracemill {

void register_generic_stages(Registry& registry) {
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
