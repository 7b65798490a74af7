#include "stages/generic/expression/expression.hpp"
#include "stages/generic/mistakes.hpp"
#include "stages/generic/register.hpp"

namespace tracemill::generic {
namespace {

Expression resolve_condition(const Expression& where, const Columns* columns) {
  Expression condition = resolve(where, columns);
  require_condition(condition);
  return condition;
}

class Filter {
 public:
  explicit Filter(Context& context) : where_(parse_expression(context.options().text("where"))) {}

  Rows map(const Rows& rows) const {
    Expression condition;
    Mistakes().attempt("where", [&] { condition = resolve_condition(where_, &rows.columns()); });

    std::vector<std::size_t> kept;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (is_true(evaluate(condition, rows, row))) kept.push_back(row);
    }
    return kept.size() == rows.size() ? rows : rows.pick(kept);
  }

 private:
  Expression where_;
};

void check_filter(Check& check) {
  Mistakes(check).attempt("where", [&] {
    resolve_condition(parse_expression(check.options().text("where")), check.input_columns("rows"));
  });
}

}  // namespace

void register_filter(Registry& registry) {
  registry.add<Filter>("filter", Scope::batch, "Keeps the rows for which a condition is true.")
      .map("rows", &Filter::map, "any rows")
      .output_like_input("the rows kept, in their order")
      .option({.name = "where",
               .help = "the condition, such as `duration_us > 500 and name =~ 'MatMul'`",
               .required = true})
      .check(check_filter)
      .allow_job_scope();
}

}  // namespace tracemill::generic
