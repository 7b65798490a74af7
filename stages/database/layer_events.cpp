#include "stages/database/layer_events.hpp"

#include "tracemill/json_writer.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::database {

std::string& LayerEvents::begin_arg(std::string_view key) {
  return args_.append(args_.empty() ? "{\"" : ",\"", 2).append(key).append("\":");
}

LayerEvents& LayerEvents::arg(std::string_view key, std::int64_t value) {
  append_integer(begin_arg(key), value);
  return *this;
}

LayerEvents& LayerEvents::arg(std::string_view key, Symbol value) {
  if (!value.empty()) append_json_string(begin_arg(key), value.view());
  return *this;
}

void LayerEvents::add_slice(const Event& slice) {
  if (!args_.empty()) args_ += '}';
  batch_.add(slice, args_);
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
  append_integer(flow_name_.assign(category), id);
  add_flow(end, slice, flow_name_, category, id);
}

}  // namespace tracemill::database
