#pragma once

#include <string>
#include <vector>

#include "stages/formats/csv_writer.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/context.hpp"

namespace tracemill::timeline {

/// A CSV file among a capture's results, which comes into being with its first row.
class ResultTable {
 public:
  ResultTable(const Context& context, std::string_view name,
              std::initializer_list<std::string_view> columns)
      : context_(&context), path_(std::string(results_folder).append("/").append(name)) {
    CsvWriter(header_).row(columns);
  }

  void write(std::string_view rows) {
    if (rows.empty()) return;
    if (file_ == nullptr) {
      file_ = &context_->create_file(path_);
      file_->write(header_);
    }
    file_->write(rows);
  }

 private:
  const Context* context_;
  std::string path_;
  std::string header_;
  OutputFile* file_ = nullptr;
};

}  // namespace tracemill::timeline
