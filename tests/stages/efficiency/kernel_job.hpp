// A job whose kernels a test lists, or the synthesizer makes, analysed by the program.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <simdjson.h>

#include "tests/support/command.hpp"
#include "tests/support/folder.hpp"

namespace tracemill::test {

struct ListedKernel {
  std::string type;
  std::string core;
  double ms = 0;
  std::string inputs;
  std::string outputs;
  std::string data_type = "DT_BF16";
  double mac_ms = 0;      // if set, it has the counters of 20 cores at 1,000 MHz
  bool is_aside = false;  // starts with the next kernel, on another stream
};

/// 4,096 cubed, twice: 0.137 TFLOP.
ListedKernel square_product(double ms);
/// Reads and writes 100 MB each.
ListedKernel elementwise(std::string type, double ms);

class KernelJob {
 public:
  static constexpr double peak_tflops = 163.84;
  static constexpr double square_tflop = 2.0 * 4096 * 4096 * 4096 / 1e12;

  /// An analysed capture in job/, with two steps that each run the kernels back to back.
  void write(const std::vector<ListedKernel>& kernels, int rank = 0) const;
  /// `options` are separated by spaces, here and below.
  void synth(const std::string& name, std::string_view options) const;
  /// Analyses job/ into out/.
  Finished run(std::string_view options = {}, const std::string& pipeline = "cluster");

  /// These are of the last run.
  simdjson::dom::element summary() const { return summary_; }
  std::vector<simdjson::dom::element> opportunities(std::string_view kind) const;
  std::string notes() const;
  /// In the first row of that type in operator_efficiency.csv.
  std::string cell(std::string_view type, std::string_view column) const;

  Folder folder;

 private:
  simdjson::dom::parser parser_;
  simdjson::dom::element summary_;
};

std::string text_of(simdjson::dom::element element);

}  // namespace tracemill::test
