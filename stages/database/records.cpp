#include "stages/database/records.hpp"

#include "stages/formats/member_codec.hpp"

namespace tracemill::database {

RecordType StoredString::describe() {
  return Describe<StoredString>("database_string")
      .column("id", &StoredString::id)
      .column("text", &StoredString::text);
}

RecordType TaskRun::describe() {
  return Describe<TaskRun>("database_run")
      .time("start_us", &TaskRun::start)
      .time("duration_us", &TaskRun::duration)
      .column("name", &TaskRun::name, "its kernel's or operator's, or else its type")
      .column("type", &TaskRun::type, "empty for a communication operator")
      .column("connection_id", &TaskRun::connection, "shared with the host's call")
      .column("stream_id", &TaskRun::stream)
      .column("task_id", &TaskRun::task)
      .column("model_id", &TaskRun::model)
      .column("group", &TaskRun::group, "of a communication operator and its tasks")
      .codec(encode_members<TaskRun>, decode_members<TaskRun>);
}

}  // namespace tracemill::database
