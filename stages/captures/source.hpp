#pragma once

#include "tracemill/discovery.hpp"

namespace tracemill {

/// Finds the captures of Ascend's profilers, gives each a job and a rank, and says what each one
/// lacks.
class AscendCaptures : public CaptureSource {
 public:
  /// With `ascend_names`, a capture's name gains _ascend_ms unless it ends like a framework's.
  explicit AscendCaptures(bool ascend_names = false) : ascend_names_(ascend_names) {}

  Discovery discover(std::span<const std::string> inputs,
                     const std::string& output_folder) const override;

  /// Takes captures that were recorded at another time than the job out of the job.
  void review(std::span<CaptureOutcome> outcomes) const override;

 private:
  bool ascend_names_;
};

}  // namespace tracemill
