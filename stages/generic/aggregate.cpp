#include "stages/generic/aggregate_functions.hpp"
#include "stages/generic/columns.hpp"
#include "stages/generic/register.hpp"
#include "stages/generic/values.hpp"

namespace tracemill::generic {
namespace {

/// What to read from rows of one set of columns, and the columns that it yields.
struct Plan {
  Positions by;
  std::vector<Expression> arguments;  // one for each statistic
  Columns output;
};

class Planner {
 public:
  Planner(const Options& options, Mistakes mistakes) : options_(options), mistakes_(mistakes) {
    for (const auto& entry : options.pairs("compute")) {
      std::optional<Statistic>& statistic = statistics_.emplace_back();
      mistakes.attempt("compute", [&] { statistic.emplace(entry.second); });
    }
    if (statistics_.empty() && options.list("by").empty()) {
      mistakes.add("", "give the option by, the option compute, or both");
    }
  }

  /// With null `input`, the output has the right names, and the kinds that need no input.
  Plan for_columns(const Columns* input) const {
    Plan plan;
    for (const std::string& name : options_.list("by")) {
      plan.output.push_back({.name = name});
      if (input == nullptr) continue;
      mistakes_.attempt("by", [&] {
        plan.by.push_back(require_column(*input, name));
        plan.output.back() = (*input)[plan.by.back()];
      });
    }
    for (std::size_t index = 0; index < statistics_.size(); ++index) {
      plan.output.push_back({.name = options_.pairs("compute")[index].first});
      if (!statistics_[index]) continue;
      mistakes_.attempt("compute", [&] {
        plan.arguments.push_back(statistics_[index]->argument(input));
        plan.output.back().kind = statistics_[index]->result_kind(plan.arguments.back().kind);
      });
    }
    require_distinct(plan.output, "", mistakes_);
    return plan;
  }

  std::vector<std::unique_ptr<Accumulator>> start_group() const {
    std::vector<std::unique_ptr<Accumulator>> accumulators;
    accumulators.reserve(statistics_.size());
    for (const auto& statistic : statistics_) accumulators.push_back(statistic->start());
    return accumulators;
  }

 private:
  const Options& options_;
  Mistakes mistakes_;
  std::vector<std::optional<Statistic>> statistics_;  // empty where there is a mistake
};

class Aggregate {
 public:
  explicit Aggregate(Context& context)
      : context_(context), planner_(context.options(), Mistakes()) {}

  void take(const Rows& rows) {
    const Plan plan = planner_.for_columns(&rows.columns());
    merge_columns(output_, plan.output);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const auto& accumulators = group_of(rows, row, plan.by);
      for (std::size_t index = 0; index < accumulators.size(); ++index) {
        const Value value = evaluate(plan.arguments[index], rows, row);
        if (!is_missing(value)) accumulators[index]->add(value);
      }
    }
  }

  Routine finish() {
    if (groups_.size() == 0) {
      if (!context_.options().list("by").empty()) co_return;
      // The whole input is a group even if it is empty: its count is 0.
      output_ = planner_.for_columns(nullptr).output;
      group_of(Rows(), 0, {});
    }
    Table table(output_);
    for (const std::size_t group : groups_.sorted()) {
      for (const Value& cell : groups_.cells(group)) table.add(cell);
      for (const auto& accumulator : accumulators_[group]) table.add(accumulator->result());
      if (table.size() * output_.size() < cells_per_batch) continue;
      context_.emit(table.take());
      co_yield Pause::until_room;
    }
    context_.emit(table.take());
  }

 private:
  using Accumulators = std::vector<std::unique_ptr<Accumulator>>;

  const Accumulators& group_of(const Rows& rows, std::size_t row, const Positions& by) {
    const std::size_t group = groups_.of(rows, row, by);
    if (group == accumulators_.size()) accumulators_.push_back(planner_.start_group());
    return accumulators_[group];
  }

  Context& context_;
  Planner planner_;
  Columns output_;
  Groups groups_;
  std::vector<Accumulators> accumulators_;  // by group
};

void check_aggregate(Check& check) {
  const Planner planner(check.options(), Mistakes(check));
  check.set_output_columns(planner.for_columns(check.input_columns("rows")).output);
}

}  // namespace

void register_aggregate(Registry& registry) {
  registry
      .add<Aggregate>("aggregate", Scope::capture, "Groups rows and computes statistics of each.")
      .input("rows", &Aggregate::take, "any rows")
      .output_table("a row for each group, sorted: the `by` columns, then the computed ones")
      .option({.name = "by",
               .kind = OptionKind::list,
               .help = "the columns to group by; without any, all rows are one group"})
      .option({.name = "compute",
               .kind = OptionKind::pairs,
               .help = "`name: statistic`, which is `count()`, `percentile(x, 99)`, or `count`, "
                       "`sum`, `min`, `max`, `mean`, `median` or `stddev` of an expression"})
      .check(check_aggregate)
      .allow_job_scope();
}

}  // namespace tracemill::generic
