// What the job-wide stages know of one capture.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tracemill/record.hpp"

namespace tracemill {

namespace digest {
class Digest;
}

/// Look into it through a DigestView, which stays the same while the stored form grows.
struct DigestRecord {
  std::shared_ptr<const digest::Digest> digest;  // never null

  static RecordType describe();
};

/// A step, by the definitions of step_trace_time.csv.
struct DigestStep {
  std::int64_t number = 0;
  Nanoseconds start = 0;  // on the capture's clock; both ends are 0 if unknown
  Nanoseconds end = 0;
  Nanoseconds computing = 0;
  Nanoseconds not_overlapped = 0;
  Nanoseconds overlapped = 0;
  Nanoseconds free = 0;
  Nanoseconds data_wait = 0;  // fetching batches, which may or may not have idled the device
};

/// The kernels of one type, or of one type at one shape, over the whole capture.
struct KernelTotal {
  std::string type;
  std::string core;          // such as AI_CORE
  std::string input_shapes;  // empty for a type as a whole
  std::int64_t calls = 0;
  Nanoseconds total = 0;
};

class DigestView {
 public:
  explicit DigestView(DigestRecord record) : record_(std::move(record)) {}

  int rank() const;
  /// Empty if unknown.
  const std::string& host() const;
  std::vector<DigestStep> steps() const;
  /// Costliest first, communication aside.
  std::vector<KernelTotal> kernels_by_type() const;
  /// The costliest few hundred.
  std::vector<KernelTotal> kernels_by_shape() const;
  std::int64_t peak_allocated_bytes() const;

 private:
  DigestRecord record_;
};

}  // namespace tracemill
