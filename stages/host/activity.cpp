#include "stages/host/activity.hpp"

#include <algorithm>
#include <initializer_list>

#include "tracemill/text.hpp"

namespace tracemill::host {
namespace {

using Words = std::initializer_list<std::string_view>;

bool has_any(std::string_view name, Words words) {
  return std::ranges::any_of(words, [name](std::string_view word) { return contains(name, word); });
}

bool is_any(std::string_view name, Words words) {
  return std::ranges::find(words, name) != words.end();
}

std::string_view after_last(std::string_view name, std::string_view separator) {
  const std::size_t found = name.rfind(separator);
  return found == std::string_view::npos ? name : name.substr(found + separator.size());
}

bool is_python_frame(std::string_view name) {
  return has_any(name, {".py(", "<built-in", "<frozen", "<string>"}) ||
         name.starts_with("nn.Module:");
}

/// aclopCompileAndExecute is the ordinary way to run an older operator, and compiles only the first
/// time, in an event of its own.
bool is_compilation(std::string_view name) {
  return has_any(name, {"Compile", "_compile"}) &&
         !has_any(name, {"CompileAndExecute", "Compiled", "Compileopt", "CompileOpt"});
}

bool waits_for_device(std::string_view name) {
  return has_any(name, {"Synchronize", "SyncStream", "SyncAllStreams"}) ||
         is_any(name, {"aclrtMemcpy", "aclrtMemcpy2d", "aten::item", "aten::_local_scalar_dense"});
}

Meaning meaning_of_frame(std::string_view name) {
  if (name == "<built-in function collect>") return {Activity::collection, "GC"};
  if (contains(name, "dataloader.py(") && name.ends_with("__next__")) {
    return {.activity = Activity::data, .name = "DataLoader", .drives = true};
  }
  return {Activity::range, name};
}

Meaning meaning_of_call(std::string_view name) {
  const std::string_view call = after_last(name, "@");
  if (waits_for_device(call)) return {Activity::sync, call};
  if (is_compilation(call)) return {Activity::compilation, call};
  // The call around it has the more telling name.
  if (name == "Node@launch") return {.drives = true, .hands_over = true};
  if (call.starts_with("aclrtLaunchKernel")) return {.drives = true};
  return {.activity = Activity::runtime,
          .name = call,
          .drives = call.starts_with("aclnn") || call.starts_with("aclmdlExecute")};
}

Meaning meaning_in_framework(std::string_view name) {
  if (is_python_frame(name)) return meaning_of_frame(name);
  if (is_batch_fetch(name)) {
    const std::string_view loader = contains(name, "DataLoader") ? "DataLoader" : name;
    return {.activity = Activity::data, .name = loader, .drives = true};
  }
  if (name.starts_with("Dataset::")) return {.prefetches = true};
  if (has_any(name, {"ProfilerStep#"}) || name.starts_with("Enqueue")) return {.drives = true};
  if (name.starts_with("Dequeue@")) return {Activity::launching, after_last(name, "@")};

  const std::string_view own = operator_in(name);
  if (own == "GC") return {Activity::collection, own};
  if (own == "aten::_local_scalar_dense") return {Activity::sync, "aten::item"};
  if (waits_for_device(own)) return {Activity::sync, own};
  if (is_compilation(name)) return {Activity::compilation, own};
  if (is_any(own, {"empty_tensor", "malloc_workspace", "aten::empty", "aten::empty_strided",
                   "aten::as_strided", "aten::resize_"})) {
    return {};
  }
  if (has_any(name, {"Wait", "Mstx"})) return {Activity::range, own};
  if (own.starts_with("aclnn")) return {.activity = Activity::runtime, .name = own, .drives = true};
  if (has_any(name, {"KernelLaunch", "LaunchTask"})) return {Activity::launching, own};
  return {.activity = Activity::operation,
          .name = own,
          .drives = contains(name, "FrontendTask"),
          .prefetches = contains(own, "pin_memory")};
}

}  // namespace

bool is_batch_fetch(std::string_view name) {
  return (name.starts_with("Dataset::") && contains(name, "GetNext")) ||
         name.starts_with("enumerate(DataLoader)");
}

std::string_view operator_in(std::string_view name) {
  // MindSpore's are Module::Event::Operator, and PyTorch's namespaces are in lower case.
  const bool has_module =
      !name.empty() && name[0] >= 'A' && name[0] <= 'Z' && name.find("::") != name.rfind("::");
  std::string_view own = has_module ? after_last(name, "::") : name;
  if (has_module && is_any(own, {"", "Default"})) {
    own = after_last(name.substr(0, name.rfind("::")), "::");
  }
  if (own.starts_with("autograd::engine::")) return after_last(own, ": ");
  const std::size_t serial = own.rfind("-op");
  if (serial == std::string_view::npos || !std::ranges::all_of(own.substr(serial + 3), is_digit)) {
    return own;
  }
  return after_last(own.substr(0, serial), "/");
}

Meaning meaning_of(std::string_view name, Recorder recorder) {
  switch (recorder) {
    case Recorder::framework:
      return meaning_in_framework(name);
    case Recorder::cann:
      return meaning_of_call(name);
    case Recorder::user:
      return {Activity::range, name};
    case Recorder::collector:
      return {Activity::collection, "GC"};
  }
  return {};
}

}  // namespace tracemill::host
