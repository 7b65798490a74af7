#include "tools/synth/writers/communication_record.hpp"
#include "tools/synth/writers/writers.hpp"

namespace tracemill::synth {
namespace {

class CommunicationWriter final : public Writer {
 public:
  explicit CommunicationWriter(const Capture& capture)
      : capture_(capture), files_(capture.msprof_path("analyze/")) {}

  void write(const Step& step) override {
    for (const Execution& execution : step.executions) {
      if (!execution.is_communication()) continue;
      const OperatorRecord record(capture_, execution);
      files_.write_to_both(separator_());
      record.print(files_.operators);
      files_.matrix.print(R"("{}": {{)", record.key());
      Separator between_links;
      for (const LinkRecord& link : record.links()) {
        files_.matrix.write(between_links());
        link.print(files_.matrix);
      }
      files_.matrix.write("}");
    }
  }

  void finish() override { files_.close(); }

 private:
  const Capture& capture_;
  CommunicationFiles files_;
  Separator separator_;
};

}  // namespace

std::unique_ptr<Writer> open_communication(const Capture& capture) {
  return std::make_unique<CommunicationWriter>(capture);
}

}  // namespace tracemill::synth
