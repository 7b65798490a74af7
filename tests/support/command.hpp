// Runs the built program as a user would.
#pragma once

#include <string>
#include <vector>

#include "tests/support/folder.hpp"

namespace tracemill::test {

struct Finished {
  int status = 0;  // 128 plus the signal, if one killed it
  std::string out;
  std::string err;

  /// Whether either output holds `text`.
  bool says(std::string_view text) const;
};

/// The path of a file in the build folder.
std::string built_file(std::string_view name);

class Running {
 public:
  /// `environment` holds NAME=VALUE entries to add.
  explicit Running(const std::vector<std::string>& arguments,
                   const std::vector<std::string>& environment = {});
  ~Running();

  void signal(int number) const;
  Finished wait();

 private:
  Folder outputs_;
  int pid_ = 0;
};

/// `arguments` are those after the program's name.
Finished run_tracemill(const std::vector<std::string>& arguments,
                       const std::vector<std::string>& environment = {});

}  // namespace tracemill::test
