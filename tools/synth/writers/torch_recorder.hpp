#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "tools/synth/writers/capture.hpp"

namespace tracemill::synth {

constexpr std::int64_t no_sequence = -1;
constexpr std::string_view step_function = "train/loop.py(88): step";

struct TorchOperator {
  std::string_view name;
  int thread;
  Interval time;
  std::int64_t sequence = no_sequence;
  int forward_thread = 0;
  std::string_view shapes;
  const Execution* launched = nullptr;
};

enum class MarkKind { enqueue = 0, dequeue = 2 };  // each end is one more than its start

// Stores torch_npu's records of the host, in its binary files or in its database.
class TorchRecorder {
 public:
  virtual ~TorchRecorder() = default;
  virtual void add(const TorchOperator& call) = 0;
  virtual void add_task(MarkKind kind, std::string_view name, int thread, Interval time,
                        std::int64_t id) = 0;
  virtual void add_collection(Interval time) = 0;
  // A call of `step_function`.
  virtual void add_frame(Interval time) = 0;
  virtual void finish() = 0;
};

std::unique_ptr<TorchRecorder> open_torch_files(const Capture& capture);
std::unique_ptr<TorchRecorder> open_torch_tables(const Capture& capture);

}  // namespace tracemill::synth
