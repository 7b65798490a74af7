#include "tracemill/stage.hpp"

#include <fmt/core.h>

namespace tracemill {

const Options::Entry& Options::find(std::string_view name) const {
  for (const Entry& entry : entries_) {
    if (entry.name == name) return entry;
  }
  throw std::logic_error(fmt::format("the stage declares no option '{}'", name));
}

std::optional<Pause> Steps::advance() {
  while (handle_ && !handle_.done()) {
    promise_type& promise = handle_.promise();
    if (promise.inner != nullptr) {
      if (const auto pause = promise.inner->advance()) return pause;
      promise.inner = nullptr;
    }
    handle_.resume();
    if (!handle_.done() && promise.inner == nullptr) return promise.pause;
  }
  return std::nullopt;
}

StageType& Registry::add_type(std::string_view name, Scope scope, std::string_view help) {
  if (const StageType* taken = find(name)) {
    throw std::invalid_argument(fmt::format("the stage type '{}' is already defined by {}", name,
                                            taken->plugin.empty() ? "tracemill" : taken->plugin));
  }
  return types_.emplace_back(StageType{
      .name = std::string(name), .help = std::string(help), .scope = scope, .plugin = plugin_});
}

const StageType* Registry::find(std::string_view name) const {
  for (const StageType& type : types_) {
    if (type.name == name) return &type;
  }
  return nullptr;
}

}  // namespace tracemill
