#include "tracemill/stage.hpp"

#include <exception>
#include <utility>

#include <fmt/core.h>

#include "engine/data/record_types.hpp"

namespace tracemill {

const Options::Entry& Options::find(std::string_view name) const {
  for (const Entry& entry : entries_) {
    if (entry.name == name) return entry;
  }
  throw std::logic_error(fmt::format("the stage declares no option '{}'", name));
}

// Not a member of the promise, whose layout released plugins have compiled in.
static thread_local std::exception_ptr routine_failure;

void Routine::promise_type::unhandled_exception() noexcept {
  routine_failure = std::current_exception();
}

std::optional<Pause> Routine::advance() {
  while (handle_ && !handle_.done()) {
    promise_type& promise = handle_.promise();
    if (promise.inner != nullptr) {
      if (const auto pause = promise.inner->advance()) return pause;
      promise.inner = nullptr;
    }
    handle_.resume();
    if (routine_failure) std::rethrow_exception(std::exchange(routine_failure, nullptr));
    if (!handle_.done() && promise.inner == nullptr) return promise.pause;
  }
  return std::nullopt;
}

// Plugins built when a Routine was called Steps look for `advance` under this symbol.
std::optional<Pause> advance_steps(Routine* self) asm("_ZN9tracemill5Steps7advanceEv");
std::optional<Pause> advance_steps(Routine* self) {
  return self->advance();
}

void Registry::add_alias(std::string_view alias, std::string_view name) {
  if (find(name) == nullptr) {
    throw std::invalid_argument(fmt::format("there is no stage type '{}' to alias", name));
  }
  add_type(alias, Scope::capture, name).output_help = StageType::alias_mark;
}

StageType& Registry::add_type(std::string_view name, Scope scope, std::string_view help) {
  for (const StageType& taken : types_) {
    if (taken.name != name || (taken.plugin.empty() && !plugin_.empty())) continue;
    throw std::invalid_argument(fmt::format("the stage type '{}' is already defined by {}", name,
                                            taken.plugin.empty() ? "tracemill" : taken.plugin));
  }
  return types_.emplace_back(StageType{
      .name = std::string(name), .help = std::string(help), .scope = scope, .plugin = plugin_});
}

// A plugin's type hides a built-in one of its name, but not from the prefix or from an alias.
const StageType* Registry::find(std::string_view name) const {
  const StageType* found = nullptr;
  for (const StageType& type : types_) {
    const bool is_built_in = type.plugin.empty();
    if (type.name == name && (found == nullptr || !is_built_in)) found = &type;
    if (is_built_in && found == nullptr && name.starts_with(built_in_prefix) &&
        name.substr(built_in_prefix.size()) == type.name) {
      found = &type;
    }
  }
  if (found == nullptr || !found->is_alias()) return found;
  return find(found->plugin.empty() ? std::string(built_in_prefix) + found->help : found->help);
}

}  // namespace tracemill
