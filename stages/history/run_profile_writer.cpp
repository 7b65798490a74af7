#include "stages/history/profile_record.hpp"
#include "stages/history/register.hpp"
#include "stages/history/run_profile.hpp"

namespace tracemill::history {
namespace {

class RunProfileWriter {
 public:
  explicit RunProfileWriter(Context& context) : context_(context) {}

  void take(const Batch<ProfileRecord>& records) {
    context_.create_file(run_profile_path).write(records[0].profile->SerializeAsString());
  }

 private:
  Context& context_;
};

}  // namespace

void register_run_profile_writer(Registry& registry) {
  registry
      .add<RunProfileWriter>("run_profile_writer", Scope::job,
                             "Keeps the run's profile as .tracemill/run_profile.pb, which is what "
                             "`tracemill compare` reads.")
      .input("profile", &RunProfileWriter::take, "the run's profile");
}

}  // namespace tracemill::history
