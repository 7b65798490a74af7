// What a main database says, once its ids are resolved and its tables of tasks are joined.
#pragma once

#include <cstdint>
#include <optional>

#include "stages/tasks/tasks.hpp"
#include "tracemill/record.hpp"

namespace tracemill::database {

/// What the profilers store for an id or a rank that they do not have.
constexpr std::uint32_t no_id = 4294967295;

/// A row of STRING_IDS.
struct StoredString {
  std::int64_t id = 0;
  Symbol text;

  static RecordType describe();
};

/// A row of COMPUTE_TASK_INFO or COMMUNICATION_SCHEDULE_TASK_INFO. Texts are as stored, and may be
/// empty for N/A.
struct KernelFacts {
  Symbol name;
  Symbol type;
  Symbol core;
  Symbol state;
  Symbol hf32_eligible;
  Symbol input_shapes;
  Symbol input_types;
  Symbol input_formats;
  Symbol output_shapes;
  Symbol output_types;
  Symbol output_formats;
  std::optional<std::uint32_t> blocks;
  std::optional<std::uint32_t> mix_blocks;
  bool only_schedules = false;  // it runs a communication operator, and computes nothing
};

/// A row of COMMUNICATION_OP.
struct OperatorFacts {
  Symbol type;
  Symbol data_type;
  Symbol algorithm;
  std::optional<std::int64_t> count;
};

/// A row of TASK, or a communication operator.
struct TaskRun {
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  Symbol name;                   // its kernel's or operator's, or else its type
  Symbol type;                   // in TASK
  std::int64_t connection = -1;  // shared with the host's call
  std::int64_t id = 0;           // globalTaskId
  std::uint32_t process = 0;
  std::uint32_t stream = no_id;
  std::uint32_t task = no_id;
  std::uint32_t model = no_id;
  std::uint32_t context = no_id;
  /// It only wraps tasks with contexts, which the timeline shows instead.
  bool is_hidden = false;

  std::optional<KernelFacts> kernel;
  std::optional<OperatorFacts> operation;
  std::optional<tasks::CommunicationTask> transfer;  // for a task of an operator

  // Of an operator and of its tasks.
  std::int64_t operator_id = 0;
  Symbol group;  // its name
  /// Its thread in the Communication layer; negative for a task on no plane.
  std::int64_t lane = -1;

  static RecordType describe();
};

}  // namespace tracemill::database
