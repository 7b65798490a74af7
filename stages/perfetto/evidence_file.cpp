#include "stages/perfetto/evidence_file.hpp"

namespace tracemill {

RecordType EvidenceFile::describe() {
  return Describe<EvidenceFile>("evidence_file")
      .column("finding", &EvidenceFile::finding, "the finding's index, from 0")
      .column("path", &EvidenceFile::path, "the trace, relative to the output folder");
}

}  // namespace tracemill
