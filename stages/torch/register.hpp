#pragma once

#include "tracemill/stage.hpp"

namespace tracemill {

namespace torch {

void register_readers(Registry& registry);
void register_queue_reader(Registry& registry);
void register_python_reader(Registry& registry);
void register_layers(Registry& registry);
void register_operator_details(Registry& registry);
void register_memory_blocks(Registry& registry);
void register_memory_levels(Registry& registry);

}  // namespace torch

inline void register_torch_stages(Registry& registry) {
  torch::register_readers(registry);
  torch::register_queue_reader(registry);
  torch::register_python_reader(registry);
  torch::register_layers(registry);
  torch::register_operator_details(registry);
  torch::register_memory_blocks(registry);
  torch::register_memory_levels(registry);
}

}  // namespace tracemill
