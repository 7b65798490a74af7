#include "stages/database/layer_events.hpp"

#include <algorithm>
#include <array>

#include "tracemill/numbers.hpp"

namespace tracemill::database {

void LayerEvents::add_slice(const Event& slice) {
  if (args_.size() > 0) args_.raw('}');
  batch_.add(slice, args_.view());
  args_.clear();
}

void LayerEvents::add_flow(char end, const Event& slice, std::string_view name,
                           std::string_view category, std::uint64_t id) {
  batch_.add({.start = slice.start,
              .pid = slice.pid,
              .tid = slice.tid,
              .name = intern_(name),
              .category = intern_(category),
              .flow_id = id,
              .phase = end});
}

void LayerEvents::add_device_flow(char end, const Event& slice, std::int64_t connection) {
  constexpr std::string_view category = "HostToDevice";
  if (connection < 0 || connection > INT32_MAX) return;
  const std::int64_t id = connection << 32;
  std::array<char, category.size() + max_number_length> name;
  char* const name_end = write_integer(std::ranges::copy(category, name.data()).out, id);
  add_flow(end, slice, {name.data(), name_end}, category, id);
}

}  // namespace tracemill::database
