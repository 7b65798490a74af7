// What the names of host events say: MindSpore's, torch_npu's and CANN's.
#pragma once

#include <cstdint>
#include <string_view>

namespace tracemill::host {

/// Of those under way at one time, the last in this list explains most.
enum class Activity : std::uint8_t {
  none,       // says nothing, as a step's marker or the making of an empty tensor
  range,      // a Python frame, a user's range, or a wait for another thread
  runtime,    // a call to CANN
  launching,  // the framework's handing of an operator to CANN
  operation,
  sync,
  data,
  compilation,
  collection,
};

/// Who recorded an event.
enum class Recorder : std::uint8_t { framework, cann, user, collector };

struct Meaning {
  Activity activity = Activity::none;
  std::string_view name;    // without scopes and serial numbers; a part of the event's, or static
  bool drives = false;      // only a thread that feeds the device does this
  bool prefetches = false;  // threads that prepare batches in the background do this
  bool hands_over = false;  // a task's flow starts with it, but the task may leave only at its end
};

Meaning meaning_of(std::string_view name, Recorder recorder);

/// Whether it is the training loop's wait for a batch, in MindSpore or PyTorch.
bool is_batch_fetch(std::string_view name);

/// The operator in "Kernel::KernelLaunch::Default/net/MatMul-op3". "aten::mm" stays as it is.
std::string_view operator_in(std::string_view name);

}  // namespace tracemill::host
