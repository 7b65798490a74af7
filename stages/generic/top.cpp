#include <algorithm>

#include "stages/generic/columns.hpp"
#include "stages/generic/expression/expression.hpp"
#include "stages/generic/register.hpp"
#include "stages/generic/values.hpp"

namespace tracemill::generic {
namespace {

struct Candidate {
  Value score;
  std::uint64_t arrival = 0;
  std::shared_ptr<const Rows> rows;
  std::size_t row = 0;
};

struct Better {
  bool smallest = false;

  bool operator()(const Candidate& a, const Candidate& b) const {
    const auto order = compare(a.score, b.score);
    if (std::is_eq(order)) return a.arrival < b.arrival;
    return smallest ? std::is_lt(order) : std::is_gt(order);
  }
};

class Top {
 public:
  explicit Top(Context& context)
      : context_(context),
        by_(parse_expression(context.options().text("by"))),
        count_(context.options().integer("count")),
        better_{.smallest = context.options().flag("smallest")} {}

  void take(const Rows& rows) {
    Expression by;
    Mistakes().attempt("by", [&] { by = resolve(by_, &rows.columns()); });
    const Positions per =
        require_columns(rows.columns(), context_.options().list("per"), "per", Mistakes());

    std::vector<std::size_t> changed_groups;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      Candidate candidate{.score = evaluate(by, rows, row), .arrival = arrivals_++, .row = row};
      if (is_missing(candidate.score)) continue;
      const std::size_t group = groups_.of(rows, row, per);
      heaps_.resize(groups_.size());
      if (offer(heaps_[group], std::move(candidate))) changed_groups.push_back(group);
    }
    keep_new_candidates(rows, std::move(changed_groups));
  }

  Routine finish() {
    std::shared_ptr<const Rows> source;
    std::vector<std::size_t> run;  // the next rows to emit, all from `source`
    for (const std::size_t group : groups_.sorted()) {
      std::sort_heap(heaps_[group].begin(), heaps_[group].end(), better_);
      for (const Candidate& candidate : heaps_[group]) {
        if (source && candidate.rows != source) {
          context_.emit(source->pick(std::exchange(run, {})));
          co_yield Pause::until_room;
        }
        source = candidate.rows;
        run.push_back(candidate.row);
      }
    }
    if (source) context_.emit(source->pick(run));
  }

 private:
  /// The worst candidate is in front.
  using Heap = std::vector<Candidate>;

  bool offer(Heap& heap, Candidate candidate) const {
    if (heap.size() == count_) {
      if (!better_(candidate, heap.front())) return false;
      std::pop_heap(heap.begin(), heap.end(), better_);
      heap.pop_back();
    }
    candidate.score = owned(candidate.score);
    heap.push_back(std::move(candidate));
    std::push_heap(heap.begin(), heap.end(), better_);
    return true;
  }

  /// Copies the rows that got in, so that the rest of their batch can be freed.
  void keep_new_candidates(const Rows& rows, std::vector<std::size_t> groups) {
    std::sort(groups.begin(), groups.end());
    groups.erase(std::unique(groups.begin(), groups.end()), groups.end());
    const auto copies = std::make_shared<Rows>();
    std::vector<std::size_t> originals;
    for (const std::size_t group : groups) {
      for (Candidate& candidate : heaps_[group]) {
        if (candidate.rows) continue;
        candidate.rows = copies;
        originals.push_back(std::exchange(candidate.row, originals.size()));
      }
    }
    if (!originals.empty()) *copies = rows.pick(originals);
  }

  Context& context_;
  Expression by_;
  std::size_t count_;
  Better better_;
  Groups groups_;
  std::vector<Heap> heaps_;  // by group
  std::uint64_t arrivals_ = 0;
};

void check_top(Check& check) {
  const Mistakes mistakes(check);
  const Columns* input = check.input_columns("rows");
  mistakes.attempt("by", [&] { resolve(parse_expression(check.options().text("by")), input); });
  if (input != nullptr) require_columns(*input, check.options().list("per"), "per", mistakes);
}

}  // namespace

void register_top(Registry& registry) {
  registry.add<Top>("top", Scope::capture, "Keeps the rows with the largest values.")
      .input("rows", &Top::take, "any rows")
      .output_like_input("the rows kept, best first; of equal ones, the earlier")
      .option({.name = "by",
               .help = "the column or expression to rank by; rows where it is empty are left out",
               .required = true})
      .option({.name = "count",
               .kind = OptionKind::integer,
               .fallback = "10",
               .help = "how many rows to keep",
               .minimum = 1})
      .option({.name = "per",
               .kind = OptionKind::list,
               .help = "columns to group by, keeping `count` rows of each group"})
      .option({.name = "smallest",
               .kind = OptionKind::flag,
               .help = "keep the smallest values instead"})
      .check(check_top)
      .allow_job_scope();
}

}  // namespace tracemill::generic
