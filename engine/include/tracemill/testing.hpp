// Feeds one stage and collects its output, through the real engine, in a temporary folder.
//
//   StageTest test(register_my_stages, "longest_kernel");
//   test.feed("kernels", std::vector<Kernel>{{.name = test.intern("a"), .duration = 5}});
//   CHECK(test.run().records<Kernel>().at(0).name == "a");
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tracemill/stage.hpp"

namespace tracemill {

/// Symbols and spans in it are valid while the StageTest lives.
struct StageResult {
  std::vector<Rows> batches;  // in rank order
  std::vector<Problem> problems;
  /// By path under OUT. A capture's folder is "rank_0", "rank_1" and so on.
  std::map<std::string, std::string> files;
  std::string summary_json;
  std::vector<std::string> announcements;
  int exit_status = 0;

  template <class Record>
  std::vector<Record> records() const {
    std::vector<Record> all;
    for (const Rows& rows : batches) {
      require_type(rows, record_type<Record>());
      const Batch<Record> batch(rows);
      all.insert(all.end(), batch.begin(), batch.end());
    }
    return all;
  }

  /// The table view: a header line, then a line for each row, with commas and no quoting.
  std::string table() const;
  /// A line for each problem: "damage CODE: FILE, line 3: MESSAGE".
  std::string problem_lines() const;

 private:
  static void require_type(const Rows& rows, const RecordType& type);
};

class StageTest {
 public:
  StageTest(void (*register_stages)(Registry&), std::string type);
  ~StageTest();

  /// `yaml` is the value as a pipeline would write it. The name may also be "scope".
  StageTest& option(std::string name, std::string yaml);

  /// Later calls to `capture`, `file` and `feed` are about this rank, until the next. At first, 0.
  StageTest& rank(int rank);
  /// For setting the host, the device or attributes.
  Capture& capture();
  StageTest& file(const std::string& name, std::string_view content, std::string role = {});

  /// Adds a batch to a port. A job-scope stage gets it through a stored edge, as in a real run.
  StageTest& feed(const std::string& port, Rows rows);
  template <class Record>
  StageTest& feed(const std::string& port, std::vector<Record> records) {
    return feed(port, Batch<Record>(std::move(records)));
  }
  /// Adds a batch that comes from a job-scope stage.
  StageTest& feed_from_job(const std::string& port, Rows rows);

  Symbol intern(std::string_view text);
  StageTest& piece_size(std::size_t bytes);
  StageTest& threads(std::size_t count);

  /// Throws, with the messages of `tracemill validate`, if the options or ports are wrong.
  StageResult run();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tracemill
