#include <fmt/core.h>

#include "stages/generic/columns.hpp"
#include "stages/generic/expression/expression.hpp"
#include "stages/generic/register.hpp"

namespace tracemill::generic {
namespace {

/// The output's columns for one set of input columns, and how to get each one's cells.
struct Selection {
  Columns columns;
  std::vector<Expression> sources;
};

class Selector {
 public:
  Selector(const Options& options, Mistakes mistakes) : options_(options), mistakes_(mistakes) {
    for (const auto& entry : options.pairs("compute")) {
      Expression& formula = formulas_.emplace_back();
      mistakes.attempt("compute", [&] {
        formula = resolve(parse_expression(entry.second), /*columns=*/nullptr);
      });
    }
  }

  Selection for_columns(const Columns& input) const {
    Selection selection = kept(input);
    rename(selection, input);
    compute(selection, input);
    require_distinct(selection.columns, "", mistakes_);
    if (options_.given("keep") && options_.list("keep").empty() && formulas_.empty()) {
      mistakes_.add("keep", "no column is left");
    }
    return selection;
  }

 private:
  Selection kept(const Columns& input) const {
    Selection selection;
    const auto keep = [&](std::size_t position) {
      selection.columns.push_back(input[position]);
      selection.sources.push_back({.form = Expression::Form::column, .position = position});
    };
    if (options_.given("keep")) {
      std::ranges::for_each(require_columns(input, options_.list("keep"), "keep", mistakes_), keep);
    } else {
      for (std::size_t position = 0; position < input.size(); ++position) keep(position);
    }
    return selection;
  }

  void rename(Selection& selection, const Columns& input) const {
    const Columns before = selection.columns;
    for (const auto& names : options_.pairs("rename")) {
      mistakes_.attempt("rename", [&] {
        require_column(input, names.first);
        const auto position = find_column(before, names.first);
        if (!position) throw Mistake(fmt::format("'{}' is not listed in keep", names.first));
        selection.columns[*position].name = names.second;
      });
    }
  }

  void compute(Selection& selection, const Columns& input) const {
    for (std::size_t index = 0; index < formulas_.size(); ++index) {
      const std::string& name = options_.pairs("compute")[index].first;
      Expression source;
      mistakes_.attempt("compute", [&] { source = resolve(formulas_[index], &input); });
      if (!find_column(selection.columns, name)) {
        selection.columns.push_back({.name = name});
        selection.sources.emplace_back();
      }
      const std::size_t position = *find_column(selection.columns, name);
      selection.columns[position] = {.name = name, .kind = source.kind};
      selection.sources[position] = std::move(source);
    }
  }

  const Options& options_;
  Mistakes mistakes_;
  std::vector<Expression> formulas_;  // one for each entry of `compute`
};

class Select {
 public:
  explicit Select(Context& context) : selector_(context.options(), Mistakes()) {}

  Rows map(const Rows& rows) const {
    const Selection selection = selector_.for_columns(rows.columns());
    Table table(selection.columns);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (const Expression& source : selection.sources) table.add(evaluate(source, rows, row));
    }
    return table.take();
  }

 private:
  Selector selector_;
};

void check_select(Check& check) {
  const Selector selector(check.options(), Mistakes(check));
  if (const Columns* input = check.input_columns("rows")) {
    check.set_output_columns(selector.for_columns(*input).columns);
  }
}

}  // namespace

void register_select(Registry& registry) {
  registry.add<Select>("select", Scope::batch, "Keeps, renames and computes columns.")
      .map("rows", &Select::map, "any rows")
      .output_table("the kept columns, then the computed ones")
      .option({.name = "keep",
               .kind = OptionKind::list,
               .help = "the columns to keep, in this order; all of them if not given"})
      .option({.name = "rename", .kind = OptionKind::pairs, .help = "`old name: new name`"})
      .option({.name = "compute",
               .kind = OptionKind::pairs,
               .help = "`name: expression` over the input's columns; it replaces a kept column of "
                       "that name"})
      .check(check_select)
      .allow_job_scope();
}

}  // namespace tracemill::generic
