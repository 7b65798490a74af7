// Gives communication records their steps, whichever readers they come from.

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include "stages/communication/decoder.hpp"
#include "stages/communication/names.hpp"
#include "stages/communication/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/hccl.hpp"
#include "tracemill/ascend/steps.hpp"

namespace tracemill::communication {
namespace {

constexpr ProblemKind unknown_operator{"communication_matrix_unknown_operator", Severity::note};
constexpr ProblemKind listed_twice{"communication_operator_listed_twice", Severity::note};
constexpr ProblemKind stray_start{"communication_stray_start", Severity::damage};

Place file_of(const Context& context, std::string_view file_role) {
  const auto files = context.capture().files_of(file_role);
  return {.file = files.empty() ? "" : files.front()->name};
}

/// An operator that the AI CPU expands can be listed under both forms of its name. The one that
/// shows more traffic stands for it, and on a tie the AI CPU's.
class Twins {
 public:
  explicit Twins(SymbolPool& symbols) : intern_(symbols) {}

  template <class Record>
  void find_in(const std::vector<Batch<Record>>& batches) {
    for (const bool on_ai_cpu : {true, false}) {
      for (const Batch<Record>& batch : batches) {
        for (const Record& record : batch) {
          if (is_single(record) && is_on_ai_cpu(record.name) == on_ai_cpu) add(record, on_ai_cpu);
        }
      }
      if (pairs_.empty()) return;
    }
  }

  template <class Record>
  bool is_spare(const Record& record) {
    if (pairs_.empty() || !is_single(record)) return false;
    const auto found = pairs_.find(key_of(record));
    if (found == pairs_.end()) return false;
    const auto [ai_cpu_mb, plain_mb] = found->second;
    return plain_mb && is_on_ai_cpu(record.name) == (*plain_mb > ai_cpu_mb);
  }

  Symbol plain(Symbol name) {
    return is_on_ai_cpu(name) ? intern_(hccl::plain_name(name.view())) : name;
  }

 private:
  using Key = std::tuple<Symbol, Symbol, std::int64_t>;
  struct Sizes {
    double ai_cpu_mb = 0;
    std::optional<double> plain_mb;
  };

  static bool is_on_ai_cpu(Symbol name) { return hccl::is_on_ai_cpu(name.view()); }
  static bool is_single(const CommunicationOperator& /*op*/) { return true; }
  static bool is_single(const LinkTransfer& link) { return link.pick == Pick::single; }

  template <class Record>
  Key key_of(const Record& record) {
    return {plain(record.name), record.group, record.step};
  }

  template <class Record>
  void add(const Record& record, bool on_ai_cpu) {
    if (on_ai_cpu) {
      pairs_[key_of(record)].ai_cpu_mb += record.size_mb;
    } else if (const auto found = pairs_.find(key_of(record)); found != pairs_.end()) {
      found->second.plain_mb = found->second.plain_mb.value_or(0) + record.size_mb;
    }
  }

  Interner intern_;
  absl::flat_hash_map<Key, Sizes> pairs_;
};

struct Placement {
  std::int64_t step = 0;
  bool selected = true;
};

/// What the two stages share. Each holds its records until it has seen them all.
template <class Record>
struct Placer {
  Placer(Context& stage, std::string_view port, std::string_view file_role)
      : context(stage), chosen(chosen_steps(stage)), twins(stage.symbols()) {
    if (stage.input_columns(port) == nullptr) own_role = file_role;
  }

  /// Calls `prepare`, and then emits the records for which `place` returns a placement.
  template <class Prepare, class Locate>
  Routine run(Prepare prepare, Locate place) {
    if (!own_role.empty()) {
      Routine reading = read_files<Record>(context, own_role, [this](std::vector<Record>&& read) {
        batches.emplace_back(std::move(read));
      });
      co_yield reading;
    }
    twins.find_in(batches);
    prepare();
    for (Batch<Record>& batch : batches) {
      std::vector<Record> placed;
      placed.reserve(batch.size());
      for (const Record& record : batch) {
        const std::optional<Placement> placement = place(record);
        if (!placement) continue;
        placed.push_back(record);
        placed.back().step = placement->step;
        placed.back().selected = placement->selected && record.selected;
      }
      batch = {};
      context.emit(std::move(placed));
      co_yield Pause::until_room;
    }
  }

  Placement in_step(std::int64_t step) const { return {step, chosen.contains(step)}; }
  void add_times(const Batch<StepTime>& times) {
    for (const StepTime& time : times) timed_steps.insert(time.step);
  }
  /// For a record that nothing else places.
  Placement by_default() const {
    return in_step(timed_steps.size() == 1 ? *timed_steps.begin() : 0);
  }

  Context& context;
  NumberSet chosen;
  Twins twins;
  std::string_view own_role;  // of the files that it reads itself, if no reader is wired to it
  std::vector<Batch<Record>> batches;
  StepIndex steps;
  std::set<std::int64_t> timed_steps;
};

class OperatorSteps {
 public:
  explicit OperatorSteps(Context& context) : placer_(context, "operators", role::communication) {}

  void take(const Batch<CommunicationOperator>& operators) { placer_.batches.push_back(operators); }
  void take_times(const Batch<StepTime>& times) { placer_.add_times(times); }
  void take_steps(const Batch<StepWindow>& steps) { placer_.steps.add(steps); }

  Routine finish() {
    return placer_.run([this] { survey(); }, [this](const auto& op) { return place(op); });
  }

 private:
  void survey() {
    std::vector<Nanoseconds> starts;
    for (const Batch<CommunicationOperator>& batch : placer_.batches) {
      for (const CommunicationOperator& op : batch) {
        starts.push_back(op.start);
        if (op.step != unknown_step) stated_.emplace_back(op.start, op.step);
      }
    }
    if (starts.empty()) return;
    if (stated_.size() < starts.size()) std::ranges::sort(stated_);
    const auto middle = starts.begin() + std::ssize(starts) / 2;
    std::ranges::nth_element(starts, middle);
    middle_start_ = *middle;
    if (middle_start_ > 0) placer_.context.observe_time(middle_start_);
  }

  std::optional<Placement> place(const CommunicationOperator& op) {
    constexpr double week_ns = 7 * 24 * 3600e9;
    if (std::abs(static_cast<double>(op.start) - static_cast<double>(middle_start_)) > week_ns) {
      return drop(op, stray_start, "starts more than a week from the other operators; skipped it");
    }
    if (placer_.twins.is_spare(op)) {
      return drop(op, listed_twice, "is also listed under its other name; counted it once");
    }
    if (op.step != unknown_step) return placer_.in_step(op.step);

    const StepIndex& steps = placer_.steps;
    const StepWindow* const window = steps.nearest(op.start);
    if (steps.has_markers()) return {{steps.is_split() ? window->step : 0, window->selected}};
    if (!stated_.empty()) return placer_.in_step(step_of_neighbour(op.start));
    const Placement placement = placer_.by_default();
    return window != nullptr && placement.step == 0 ? Placement{0, window->selected} : placement;
  }

  std::int64_t step_of_neighbour(Nanoseconds start) const {
    auto next = std::ranges::lower_bound(stated_, std::pair{start, unknown_step});
    if (next == stated_.end() ||
        (next != stated_.begin() && start - next[-1].first <= next->first - start)) {
      --next;
    }
    return next->second;
  }

  std::nullopt_t drop(const CommunicationOperator& op, const ProblemKind& kind,
                      std::string_view why) const {
    placer_.context.report(kind, file_of(placer_.context, role::communication),
                           fmt::format("{} {}", join_key(op.name.view(), op.group.view()), why));
    return std::nullopt;
  }

  Placer<CommunicationOperator> placer_;
  std::vector<std::pair<Nanoseconds, std::int64_t>> stated_;  // starts and steps
  Nanoseconds middle_start_ = 0;
};

class LinkSteps {
 public:
  explicit LinkSteps(Context& context) : placer_(context, "links", role::communication_matrix) {}

  void take(const Batch<LinkTransfer>& links) { placer_.batches.push_back(links); }
  void take_times(const Batch<StepTime>& times) { placer_.add_times(times); }
  void take_steps(const Batch<StepWindow>& steps) { placer_.steps.add(steps); }

  void take_operators(const Batch<CommunicationOperator>& operators) {
    for (const CommunicationOperator& op : operators) {
      const Placement placement{op.step, op.selected};
      by_operator_.try_emplace({placer_.twins.plain(op.name), op.group}, placement);
      by_step_.try_emplace(op.step, placement);
    }
  }

  Routine finish() {
    return placer_.run([] {}, [this](const LinkTransfer& link) { return place(link); });
  }

 private:
  std::optional<Placement> place(const LinkTransfer& link) {
    if (placer_.twins.is_spare(link)) return std::nullopt;
    if (link.step != unknown_step) return placer_.in_step(link.step);
    if (link.pick != Pick::single) {
      if (by_step_.size() > 1) report_guess(link, "is under no numbered step");
      return first_step(link);
    }
    const auto [entry, is_unknown] =
        by_operator_.try_emplace({placer_.twins.plain(link.name), link.group});
    if (is_unknown) {
      entry->second = first_step(link);
      report_guess(link, "is not in communication.json");
    }
    return entry->second;
  }

  Placement first_step(const LinkTransfer& link) const {
    const bool follows_operators = link.pick != Pick::single && !by_step_.empty();
    if (placer_.steps.is_split() && !follows_operators) {
      const StepWindow& first = placer_.steps.steps().front();
      return {first.step, first.selected};
    }
    return by_step_.empty() ? placer_.by_default() : by_step_.begin()->second;
  }

  void report_guess(const LinkTransfer& link, std::string_view why) const {
    placer_.context.report(
        unknown_operator, file_of(placer_.context, role::communication_matrix),
        fmt::format("{} {}, so its step is unknown; put it in step {}",
                    join_key(row_name(link), link.group.view()), why, first_step(link).step));
  }

  Placer<LinkTransfer> placer_;
  absl::flat_hash_map<std::pair<Symbol, Symbol>, Placement> by_operator_;  // by name and group
  std::map<std::int64_t, Placement> by_step_;
};

}  // namespace

void register_placement(Registry& registry) {
  constexpr Need optional = Need::optional;
  constexpr const char* times_help = "if these have one step, it takes what nothing else places";
  constexpr const char* windows_help = "the windows that place an operator by its start";
  constexpr const char* first_help = "the first of these takes links whose operator is unknown";
  constexpr const char* operators_help = "the placed operators, which their links follow";

  registry
      .add<OperatorSteps>("communication_steps", Scope::capture,
                          "Gives each communication operator its step, and makes one of an "
                          "operator that is listed under two names.")
      .input("operators", &OperatorSteps::take,
             "from any readers; without them it reads communication.json", optional)
      .input("times", &OperatorSteps::take_times, times_help, optional)
      .input("steps", &OperatorSteps::take_steps, windows_help, optional)
      .output<CommunicationOperator>("the operators, in the order of their reading")
      .option(steps_option())
      .check(check_steps_option);
  registry.add<LinkSteps>("link_steps", Scope::capture, "Gives each link record its step.")
      .input("links", &LinkSteps::take,
             "from any readers; without them it reads communication_matrix.json", optional)
      .input("times", &LinkSteps::take_times, times_help, optional)
      .input("steps", &LinkSteps::take_steps, first_help, optional)
      .input("operators", &LinkSteps::take_operators, operators_help, optional)
      .output<LinkTransfer>("the link records, in the order of their reading")
      .option(steps_option())
      .check(check_steps_option);

  // Not aliases, since a pipeline may wire these types' ports by their positions.
  registry
      .add<OperatorSteps>("communication_reader", Scope::capture,
                          "communication_json_reader and communication_steps in one stage.")
      .input("steps", &OperatorSteps::take_steps, windows_help, optional)
      .output<CommunicationOperator>("the operators, in the file's order")
      .option(steps_option())
      .check(check_steps_option);
  registry
      .add<LinkSteps>("communication_matrix_reader", Scope::capture,
                      "communication_matrix_json_reader and link_steps in one stage.")
      .input("steps", &LinkSteps::take_steps, first_help, optional)
      .input("operators", &LinkSteps::take_operators, operators_help, optional)
      .output<LinkTransfer>("the link records, in the file's order")
      .option(steps_option())
      .check(check_steps_option);
}

}  // namespace tracemill::communication
