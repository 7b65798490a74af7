#include <algorithm>

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include "stages/generic/columns.hpp"
#include "stages/generic/register.hpp"
#include "stages/generic/values.hpp"

namespace tracemill::generic {
namespace {

std::string_view right_key_option(const Options& options) {
  return options.given("right_on") ? "right_on" : "on";
}

Positions key_positions(const Columns& columns, const Options& options, std::string_view option,
                        std::string_view side, const Mistakes& mistakes) {
  Positions positions;
  for (const std::string& name : options.list(option)) {
    try {
      positions.push_back(require_column(columns, name));
    } catch (const Mistake& mistake) {
      mistakes.add(option, fmt::format("on the {}, {}", side, mistake.what()));
    }
  }
  return positions;
}

/// Text never equals a number, so such a join would quietly match nothing.
void require_comparable_keys(const Columns& left, const Columns& right, const Options& options,
                             const Mistakes& mistakes) {
  const std::vector<std::string>& left_names = options.list("on");
  const std::vector<std::string>& right_names = options.list(right_key_option(options));
  for (std::size_t key = 0; key < std::min(left_names.size(), right_names.size()); ++key) {
    const auto left_position = find_column(left, left_names[key]);
    const auto right_position = find_column(right, right_names[key]);
    if (!left_position || !right_position) continue;
    const ValueKind a = left[*left_position].kind;
    const ValueKind b = right[*right_position].kind;
    if (a == ValueKind::null || b == ValueKind::null || common_kind(a, b) != ValueKind::null) {
      continue;
    }
    mistakes.add("on", fmt::format("cannot match {} ({}) on the left with {} ({}) on the right",
                                   left_names[key], kind_name(a), right_names[key], kind_name(b)));
  }
}

Columns without_keys(Columns right, const Options& options) {
  for (const std::string& key : options.list(right_key_option(options))) {
    std::erase_if(right, [&](const Column& column) { return column.name == key; });
  }
  return right;
}

Columns side_by_side(Columns left, const Columns& right) {
  for (Column column : right) {
    while (find_column(left, column.name)) column.name.insert(0, "right_");
    left.push_back(std::move(column));
  }
  return left;
}

bool has_whole_key(const Rows& rows, std::size_t row, const Positions& key) {
  return std::ranges::none_of(key, [&](auto column) { return is_missing(rows.cell(row, column)); });
}

class Join {
 public:
  explicit Join(Context& context) : context_(context), options_(context.options()) {
    if (const Columns* declared = context.input_columns("right")) right_columns_ = *declared;
  }

  void take_right(const Rows& rows) {
    const Positions key =
        key_positions(rows.columns(), options_, right_key_option(options_), "right", Mistakes());
    merge_columns(right_columns_, rows.columns());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (!has_whole_key(rows, row, key)) continue;
      make_key(key_, rows, row, key);
      matches_[key_].push_back({right_.size(), row});
    }
    right_.push_back({rows, locate(without_keys(right_columns_, options_), rows.columns())});
  }

  void take_left(const Rows& rows) {
    const Positions key = key_positions(rows.columns(), options_, "on", "left", Mistakes());
    require_comparable_keys(rows.columns(), right_columns_, options_, Mistakes());
    const Columns added = without_keys(right_columns_, options_);
    const std::size_t width = rows.columns().size() + added.size();
    const bool keeps_unmatched = options_.flag("keep_unmatched");

    Table table(side_by_side(rows.columns(), added));
    const auto add_row = [&](std::size_t row, const Match* match) {
      for (std::size_t column = 0; column < width - added.size(); ++column) {
        table.add(rows.cell(row, column));
      }
      for (std::size_t column = 0; column < added.size(); ++column) {
        table.add(match != nullptr ? right_cell(*match, column) : Value());
      }
      if (table.size() * width >= cells_per_batch) context_.emit(table.take());
    };
    for (std::size_t row = 0; row < rows.size(); ++row) {
      make_key(key_, rows, row, key);
      if (const auto found = matches_.find(key_); found != matches_.end()) {
        for (const Match& match : found->second) add_row(row, &match);
      } else if (keeps_unmatched) {
        add_row(row, nullptr);
      }
    }
    context_.emit(table.take());
  }

 private:
  struct RightBatch {
    Rows rows;
    /// Of the added columns. Those that only later batches brought are past its end.
    std::vector<std::optional<std::size_t>> positions;
  };
  struct Match {
    std::size_t batch;
    std::size_t row;
  };

  Value right_cell(const Match& match, std::size_t column) const {
    const RightBatch& batch = right_[match.batch];
    if (column >= batch.positions.size() || !batch.positions[column]) return {};
    return batch.rows.cell(match.row, *batch.positions[column]);
  }

  Context& context_;
  const Options& options_;
  Columns right_columns_;
  std::vector<RightBatch> right_;
  absl::flat_hash_map<std::string, std::vector<Match>> matches_;
  std::string key_;
};

void check_join(Check& check) {
  const Options& options = check.options();
  const Mistakes mistakes(check);
  const std::string_view right_option = right_key_option(options);
  if (options.list(right_option).size() != options.list("on").size()) {
    mistakes.add(right_option, "it must list as many columns as the option on");
  }
  const Columns* left = check.input_columns("left");
  const Columns* right = check.input_columns("right");
  if (left != nullptr) key_positions(*left, options, "on", "left", mistakes);
  if (right != nullptr) key_positions(*right, options, right_option, "right", mistakes);
  if (left == nullptr || right == nullptr) return;
  require_comparable_keys(*left, *right, options, mistakes);
  check.set_output_columns(side_by_side(*left, without_keys(*right, options)));
}

}  // namespace

void register_join(Registry& registry) {
  registry.add<Join>("join", Scope::capture, "Pairs the rows of two inputs whose keys are equal.")
      .input("right", &Join::take_right, "the rows to look up, which are held in memory")
      .input("left", &Join::take_left, "the rows that set the order")
      .output_table(
          "the left columns, then the right ones but for their keys; a name that is taken gets "
          "`right_` in front")
      .option({.name = "on", .kind = OptionKind::list, .help = "the key columns", .required = true})
      .option({.name = "right_on",
               .kind = OptionKind::list,
               .help = "the right input's key columns, if they have other names"})
      .option({.name = "keep_unmatched",
               .kind = OptionKind::flag,
               .help = "keep left rows that match nothing, with empty right columns"})
      .check(check_join)
      .allow_job_scope();
}

}  // namespace tracemill::generic
