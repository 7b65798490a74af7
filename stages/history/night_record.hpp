// A night's verdict as a record, for the night's own report.
#pragma once

#include <string>

#include "tracemill/record.hpp"

namespace tracemill {

struct NightRecord {
  std::string job;
  std::string label;
  std::string index;
  std::string sentences;
  std::string regression;

  static RecordType describe() {
    return Describe<NightRecord>("night")
        .column("job", &NightRecord::job)
        .column("label", &NightRecord::label)
        .column("index", &NightRecord::index, "a link from OUT to the store's index")
        .column("sentences", &NightRecord::sentences, "the verdict, then the details, a line each")
        .column("regression", &NightRecord::regression, "that object of summary.json");
  }
};

}  // namespace tracemill
