#include "stages/generic/aggregate_functions.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "stages/generic/mistakes.hpp"
#include "stages/generic/values.hpp"
#include "tracemill/statistics.hpp"
#include "tracemill/text.hpp"

namespace tracemill::generic {

struct Statistic::Function {
  enum class Gives { integer, any_like_input, number_like_input, time_or_real };

  std::string_view name;
  Gives gives;
  std::unique_ptr<Accumulator> (*start)(double percent);
};

namespace {

constexpr double all_percent = 100;
constexpr double median_percent = 50;

class Count : public Accumulator {
 public:
  void add(const Value& /*value*/) override { ++count_; }
  Value result() override { return Value::of_integer(count_); }

 private:
  std::int64_t count_ = 0;
};

class Sum : public Accumulator {
 public:
  void add(const Value& value) override {
    total_ = generic::add(total_.value_or(Value::of_integer(0)), value);
  }
  Value result() override { return total_.value_or(Value()); }

 private:
  std::optional<Value> total_;
};

template <bool largest>
class Extreme : public Accumulator {
 public:
  void add(const Value& value) override {
    const auto order = compare(value, best_);
    if (best_.is_null() || (largest ? std::is_gt(order) : std::is_lt(order))) best_ = owned(value);
  }
  Value result() override { return best_; }

 private:
  Value best_;
};

/// Works on distances from the first value if that is a time, so that epoch times keep their
/// nanoseconds although the statistic needs doubles.
class OverDistances : public Accumulator {
 public:
  void add(const Value& value) final {
    if (origin_.is_null()) origin_ = value.kind() == ValueKind::time ? value : Value::of_real(0);
    add_distance(subtract(value, origin_).real());
  }

 protected:
  Value at(double distance) const { return generic::add(origin_, finite_or_null(distance)); }
  Value length(double distance) const { return widened(finite_or_null(distance), origin_.kind()); }

 private:
  virtual void add_distance(double distance) = 0;

  Value origin_;
};

class Mean : public OverDistances {
 public:
  Value result() override { return count_ == 0 ? Value() : at(total_ / count_); }

 private:
  void add_distance(double distance) override {
    total_ += distance;
    ++count_;
  }

  double total_ = 0;
  std::int64_t count_ = 0;
};

class StandardDeviation : public OverDistances {
 public:
  Value result() override {
    return running_.count() < 2 ? Value() : length(std::sqrt(running_.variance()));
  }

 private:
  void add_distance(double distance) override { running_.add(distance); }

  RunningVariance running_;
};

class Percentile : public OverDistances {
 public:
  explicit Percentile(double percent) : percent_(percent) {}

  Value result() override {
    return distances_.empty() ? Value() : at(percentile(distances_, percent_));
  }

 private:
  void add_distance(double distance) override { distances_.push_back(distance); }

  double percent_;
  std::vector<double> distances_;
};

template <class Kind>
std::unique_ptr<Accumulator> make([[maybe_unused]] double percent) {
  if constexpr (std::is_same_v<Kind, Percentile>) {
    return std::make_unique<Percentile>(percent);
  } else {
    return std::make_unique<Kind>();
  }
}

using Gives = Statistic::Function::Gives;

constexpr Statistic::Function statistic_table[] = {
    {"count", Gives::integer, make<Count>},
    {"sum", Gives::number_like_input, make<Sum>},
    {"min", Gives::any_like_input, make<Extreme<false>>},
    {"max", Gives::any_like_input, make<Extreme<true>>},
    {"mean", Gives::time_or_real, make<Mean>},
    {"stddev", Gives::time_or_real, make<StandardDeviation>},
    {"median", Gives::time_or_real, make<Percentile>},
    {"percentile", Gives::time_or_real, make<Percentile>},
};

const Statistic::Function& function_of(const Expression& call) {
  std::vector<std::string> names;
  for (const Statistic::Function& function : statistic_table) {
    if (call.form == Expression::Form::call && call.name == function.name) return function;
    names.emplace_back(function.name);
  }
  throw Mistake(fmt::format("{} is not a call of one of {}{}", call.source, join(names, ", "),
                            call.operands.empty() ? "" : suggestion(call.name, names)));
}

double percent_of(const Expression& call) {
  const Value percent = call.operands.size() == 2 ? call.operands[1].literal : Value();
  const bool is_number = !percent.is_null() && percent.kind() != ValueKind::text;
  if (is_number && percent.real() >= 0 && percent.real() <= all_percent) return percent.real();
  throw Mistake(fmt::format("{} must be like percentile(duration_us, 99), with 0 to 100 percent",
                            call.source));
}

}  // namespace

Statistic::Statistic(std::string_view text) : percent_(median_percent) {
  Expression call = parse_expression(text);
  function_ = &function_of(call);
  if (call.name == "count" && call.operands.empty()) {
    call.operands.push_back({.literal = Value::of_integer(1)});
  }
  if (call.name == "percentile") {
    percent_ = percent_of(call);
  } else if (call.operands.size() != 1) {
    throw Mistake(fmt::format("in {}, {} takes 1 argument", call.source, call.name));
  }
  argument_ = std::move(call.operands.front());
}

Expression Statistic::argument(const Columns* columns) const {
  Expression argument = resolve(argument_, columns);
  if (function_->gives == Gives::number_like_input || function_->gives == Gives::time_or_real) {
    require_number(argument);
  }
  return argument;
}

ValueKind Statistic::result_kind(ValueKind argument_kind) const {
  if (function_->gives == Gives::integer) return ValueKind::integer;
  const bool gains_decimals =
      function_->gives == Gives::time_or_real && argument_kind == ValueKind::integer;
  return gains_decimals ? ValueKind::real : argument_kind;
}

std::unique_ptr<Accumulator> Statistic::start() const {
  return function_->start(percent_);
}

}  // namespace tracemill::generic
