// The functions of `aggregate`, such as `sum(duration_us)`.
#pragma once

#include <memory>
#include <string_view>

#include "stages/generic/expression/expression.hpp"

namespace tracemill::generic {

/// One statistic of one group.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  /// `value` is not missing.
  virtual void add(const Value& value) = 0;
  virtual Value result() = 0;
};

class Statistic {
 public:
  /// Throws a Mistake.
  explicit Statistic(std::string_view text);

  /// What to evaluate for each row. Throws a Mistake. `columns` may be null, as for `resolve`.
  Expression argument(const Columns* columns) const;
  ValueKind result_kind(ValueKind argument_kind) const;
  std::unique_ptr<Accumulator> start() const;

  struct Function;

 private:
  const Function* function_ = nullptr;
  Expression argument_;
  double percent_ = 0;
};

}  // namespace tracemill::generic
