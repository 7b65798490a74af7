#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "tracemill/context.hpp"

namespace tracemill {

/// A CSV result that comes to exist with its first row.
class CsvOutput {
 public:
  /// What `path` is relative to.
  enum class Folder { capture, job };

  /// `header` is a row of CSV without a line end.
  CsvOutput(const Context& context, Folder folder, std::string path, std::string header)
      : context_(&context), folder_(folder), path_(std::move(path)), header_(std::move(header)) {}

  /// Any number of whole rows.
  void write(std::string_view rows);

  /// Writes, in its turn, the rows that `format()` returns on another thread.
  template <class Format>
  void defer(Format format) {
    context_->defer(std::move(format), [this](const std::string& rows) { write(rows); });
  }

 private:
  const Context* context_;
  Folder folder_;
  std::string path_;
  std::string header_;
  OutputFile* file_ = nullptr;
};

}  // namespace tracemill
