#include <array>
#include <cstddef>

#include "stages/formats/member_codec.hpp"
#include "stages/tasks/tasks.hpp"

namespace tracemill::tasks {

RecordType DeviceTask::describe() {
  return Describe<DeviceTask>("device_task")
      .time("start_us", &DeviceTask::start)
      .time("duration_us", &DeviceTask::duration)
      .column("type", &DeviceTask::type, "of a kernel")
      .column("core", &DeviceTask::core, "of a kernel")
      .computed(
          "occupies", ValueKind::text,
          [](const DeviceTask& task) {
            constexpr std::array names = {"nothing", "span", "computing", "communication"};
            return Value::of_view(names.at(static_cast<std::size_t>(task.occupies)));
          },
          "computing, communication, span (it counts as free time) or nothing")
      .codec(encode_members<DeviceTask>, decode_members<DeviceTask>);
}

RecordType CommunicationRun::describe() {
  return Describe<CommunicationRun>("communication_run")
      .column("name", &CommunicationRun::name)
      .column("group", &CommunicationRun::group, "the group's hash")
      .computed(
          "tasks", ValueKind::integer,
          [](const CommunicationRun& run) { return Value::of_integer(std::ssize(run.tasks)); },
          "how many it has")
      .codec(encode_members<CommunicationRun>, decode_members<CommunicationRun>);
}

}  // namespace tracemill::tasks
