// A trace that shows one finding.
#pragma once

#include <string>

#include "tracemill/record.hpp"

namespace tracemill {

struct EvidenceFile {
  int finding = 0;   // index into JobAnalysis.findings
  std::string path;  // relative to OUT

  static RecordType describe();
};

}  // namespace tracemill
