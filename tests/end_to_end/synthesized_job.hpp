// A job that `tracemill synth` wrote to in/, and whose results go to out/.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "stages/formats/json_document.hpp"
#include "tests/support/check.hpp"
#include "tests/support/command.hpp"
#include "tracemill/text.hpp"

namespace tracemill::test {

class SynthesizedJob : public Folder {
 public:
  explicit SynthesizedJob(const std::string& options) {
    std::vector<std::string> arguments = {"synth", path("in")};
    for (const std::string_view word : split(options, ' ')) arguments.emplace_back(word);
    const Finished written = run_tracemill(arguments);
    REQUIRE_MESSAGE(written.status == 0, written.err);
  }

  void run(const std::string& pipeline = "full") const {
    const Finished run = run_tracemill({"run", path("in"), "-o", path("out"), "-p", pipeline});
    REQUIRE_MESSAGE(run.status == 0, run.out, run.err);
  }

  /// Empty if no file's path ends so.
  std::string find(const std::string& in, std::string_view ending) const {
    const std::vector<std::string> files = list(in);
    const auto file =
        std::ranges::find_if(files, [&](const auto& name) { return name.ends_with(ending); });
    return file == files.end() ? "" : in + '/' + *file;
  }

  /// Each finding's kind and ranks, and the cost of them all.
  std::pair<std::string, double> verdict() const {
    run("cluster");
    const JsonDocument summary(read("out/summary.json"), "summary.json");
    std::pair<std::string, double> verdict{text_in(summary.root()["assessment"]["state"]).value(),
                                           0};
    for (simdjson::dom::element finding : summary.root()["findings"].get_array()) {
      verdict.first += ' ' + simdjson::minify(finding["kind"].value()) +
                       simdjson::minify(finding["ranks"].value());
      verdict.second += real_in(finding["cost_ms"]).value();
    }
    return verdict;
  }
};

}  // namespace tracemill::test
