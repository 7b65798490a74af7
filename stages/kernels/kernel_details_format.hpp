#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tracemill/ascend/kernels.hpp"

namespace tracemill {

/// Turns op_summary rows into those of kernel_details.csv. The name, type, core and times are the
/// record's, so that a stage can change them; other cells are copied from the row unread.
class KernelDetailsFormat {
 public:
  /// `source_header` is Kernel::header, and may be empty.
  KernelDetailsFormat(Symbol source_header, bool is_level0);

  const std::string& header() const { return header_; }

  /// Writes rows, without line ends. For one thread.
  class Writer {
   public:
    explicit Writer(const KernelDetailsFormat& format) : format_(format) {}

    void append(std::string& out, const Kernel& kernel, Symbol launch_name);

   private:
    bool says(std::string_view cell, Symbol text);
    bool says(std::string_view cell, Nanoseconds time);

    const KernelDetailsFormat& format_;
    SpanReader read_;
    std::string buffer_;
  };

 private:
  /// What becomes of one column. With no member set, it is copied.
  struct Treatment {
    bool dropped = false;
    Symbol Kernel::*text = nullptr;
    Nanoseconds Kernel::*time = nullptr;

    bool is_copy() const { return !dropped && text == nullptr && time == nullptr; }
  };

  void add_column(std::string_view cell, bool is_level0);

  Symbol source_header_;
  std::string header_;
  /// Up to the last column that is not just copied.
  std::vector<Treatment> treatments_;
  /// Stands in for the row of a kernel that has none.
  std::string blank_row_;
};

}  // namespace tracemill
