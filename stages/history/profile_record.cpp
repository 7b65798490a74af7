#include "stages/history/profile_record.hpp"

#include "stages/history/run_profile.hpp"

namespace tracemill::history {

RecordType ProfileRecord::describe() {
  return Describe<ProfileRecord>("run_profile")
      .computed(
          "ranks", ValueKind::integer,
          [](const ProfileRecord& record) {
            return Value::of_integer(record.profile->rank_count());
          },
          "how many ranks the job has, missing ones included")
      .computed(
          "steps", ValueKind::integer,
          [](const ProfileRecord& record) {
            return Value::of_integer(record.profile->steps_size());
          },
          "how many steps were measured")
      .codec([](const ProfileRecord& record) { return record.profile->SerializeAsString(); },
             [](std::string_view bytes, Interner& /*intern*/) {
               return ProfileRecord{
                   std::make_shared<RunProfile>(parse_run_profile(bytes, "a stored edge"))};
             });
}

}  // namespace tracemill::history
