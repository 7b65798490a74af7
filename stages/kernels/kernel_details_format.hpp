#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "stages/timeline/framework.hpp"
#include "tracemill/ascend/kernels.hpp"

namespace tracemill {

/// Turns kernels into the rows of kernel_details.csv. A cell that has a field is the field's, in
/// the row's own spelling while the two agree. Other cells are copied from the row unread.
class KernelDetailsFormat {
 public:
  struct Field;

  /// `source_header` is Kernel::header. Unless it names the kernel, every field comes before it.
  KernelDetailsFormat(Symbol source_header, const timeline::FileStyle& style, bool is_level0);

  const std::string& header() const { return header_; }

  /// Writes rows, without line ends. For one thread.
  class Writer {
   public:
    explicit Writer(const KernelDetailsFormat& format) : format_(format) {}

    void append(std::string& out, const Kernel& kernel, Symbol launch_name);

   private:
    std::string_view rearranged_row(const Kernel& kernel);
    bool says(std::string_view cell, const Field& field, const Kernel& kernel);

    const KernelDetailsFormat& format_;
    SpanReader read_;
    std::string buffer_;

    // For kernels with other columns than the file's.
    Symbol other_header_;
    std::vector<std::size_t> other_columns_;  // for each of `names_`, where such a row has it
    std::vector<std::string_view> cells_;
    std::string row_;
  };

 private:
  /// What becomes of one column. With neither member set, it is copied.
  struct Treatment {
    bool dropped = false;
    const Field* field = nullptr;

    bool is_copy() const { return !dropped && field == nullptr; }
  };

  Symbol whole_header_;  // the source's, if it has all of `names_`
  std::vector<std::string_view> names_;
  std::string header_;
  /// Up to the last column that is not just copied.
  std::vector<Treatment> treatments_;
};

}  // namespace tracemill
