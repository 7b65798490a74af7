#include <cmath>
#include <set>

#include <fmt/core.h>

#include "stages/minddata/files.hpp"
#include "stages/minddata/operators.hpp"
#include "stages/minddata/sample_file.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::minddata {
namespace {

/// Real pipelines have a few dozen. It bounds the recursion over the tree.
constexpr std::size_t max_operators = 4096;
/// A day's samples of twenty queues. They are all kept, since the raw table lists them.
constexpr std::uint64_t max_pipeline_bytes = 64'000'000;
/// None of its samples is kept.
constexpr std::uint64_t max_cpu_bytes = 256'000'000;
/// The CPU file's entry for the process as a whole.
constexpr std::int64_t whole_process_id = -1;

constexpr std::string_view a_count = "a whole number of 0 or more";

/// An object whose members are required, and which knows its path for messages.
class Entry {
 public:
  Entry(JsonValue value, std::string path, const SampleFile& file)
      : value_(value), path_(std::move(path)), file_(&file) {
    simdjson::dom::object members;
    if (value.get(members) != simdjson::SUCCESS) fail("is not a JSON object");
    if (members.size() == 0) fail("is empty");
  }

  bool has(std::string_view key) const {
    return value_[key].error() == simdjson::SUCCESS && !value_[key].is_null();
  }

  JsonValue at(std::string_view key) const {
    if (value_[key].error() != simdjson::SUCCESS) fail(fmt::format("has no '{}'", key));
    return value_[key];
  }

  template <class T>
  T get(std::string_view key, std::optional<T> (*read)(JsonValue), std::string_view kind) const {
    const std::optional<T> result = read(at(key));
    if (!result) fail(fmt::format("has a '{}' that is not {}", key, kind));
    return *result;
  }

  /// Calls `accept(number)` on each of a list, which returns whether it is of that kind.
  template <class Accept>
  void each(std::string_view key, std::string_view kind, Accept accept) const {
    std::size_t index = 0;
    const auto take = [&](std::optional<double> number) {
      if (!number || !accept(*number)) {
        fail(fmt::format("has a '{}[{}]' that is not {}", key, index, kind));
      }
      ++index;
    };
    for (simdjson::dom::element element : array(key)) {
      const JsonValue item{simdjson::dom::element(element)};
      if (!file_->expand(item, take)) take(real_in(item));
    }
  }

  std::vector<std::int64_t> counts(std::string_view key) const {
    std::vector<std::int64_t> results;
    each(key, a_count, [&](double number) {
      if (number < 0 || number > 0x1p53 || number != std::trunc(number)) return false;
      results.push_back(static_cast<std::int64_t>(number));
      return true;
    });
    return results;
  }

  /// Of the list's first `most` numbers, how many there are and their sum.
  std::pair<std::size_t, double> sum(std::string_view key, std::size_t most) const {
    std::pair<std::size_t, double> result;
    each(key, "a number", [&](double number) {
      if (result.first < most) result = {result.first + 1, result.second + number};
      return true;
    });
    return result;
  }

  Entry entry(std::string_view key) const { return {at(key), path_to(key), *file_}; }

  std::vector<Entry> entries(std::string_view key) const {
    std::vector<Entry> results;
    for (simdjson::dom::element item : array(key)) {
      results.emplace_back(JsonValue(simdjson::dom::element(item)),
                           fmt::format("{}[{}]", path_to(key), results.size()), *file_);
    }
    return results;
  }

  [[noreturn]] void fail(const std::string& complaint) const {
    throw InputError({file_->name()}, path_.empty() ? complaint : path_ + ' ' + complaint);
  }

 private:
  simdjson::dom::array array(std::string_view key) const {
    simdjson::dom::array items;
    if (at(key).get(items) != simdjson::SUCCESS) {
      fail(fmt::format("has a '{}' that is not a list", key));
    }
    return items;
  }

  std::string path_to(std::string_view key) const {
    return path_.empty() ? std::string(key) : fmt::format("{}.{}", path_, key);
  }

  JsonValue value_;
  std::string path_;
  const SampleFile* file_;
};

std::optional<std::int64_t> count_in(JsonValue value) {
  const auto number = integer_in(value);
  return number && *number >= 0 ? number : std::nullopt;
}

DataOperator parse_operator(const Entry& entry) {
  DataOperator parsed;
  parsed.id = entry.get("op_id", count_in, a_count);
  parsed.type = entry.get("op_type", text_in, "text");
  parsed.workers = entry.get("num_workers", count_in, a_count);
  if (entry.has("children")) parsed.children = entry.counts("children");

  JsonValue metrics = entry.at("metrics");
  if (metrics.is_null()) return parsed;
  if (!metrics.is_object()) entry.fail("has a 'metrics' that is not a JSON object");
  JsonValue output_queue = metrics["output_queue"];
  if (output_queue.error() != simdjson::SUCCESS || output_queue.is_null()) return parsed;
  const Entry queue = entry.entry("metrics").entry("output_queue");
  parsed.queue_length = queue.get("length", count_in, a_count);
  if (parsed.queue_length == 0) queue.fail("has length 0");
  parsed.queue_samples = queue.counts("size");
  return parsed;
}

class CycleFinder {
 public:
  CycleFinder(const std::vector<DataOperator>& operators, const Entry& root)
      : operators_(operators), root_(root) {}

  void visit(std::int64_t id) {
    if (cleared_.contains(id)) return;
    const auto repeated = std::find(path_.begin(), path_.end(), id);
    if (repeated != path_.end()) {
      std::string chain;
      for (auto link = repeated; link != path_.end(); ++link) chain += label(*link) + " -> ";
      root_.fail("the operators form a cycle: " + chain + label(id));
    }
    path_.push_back(id);
    for (const std::int64_t child : find_operator(operators_, id)->children) {
      if (find_operator(operators_, child) == nullptr) {
        root_.fail(fmt::format("operator {} has a child {} that is not listed", id, child));
      }
      visit(child);
    }
    path_.pop_back();
    cleared_.insert(id);
  }

 private:
  std::string label(std::int64_t id) const {
    return fmt::format("{}(id={})", find_operator(operators_, id)->type, id);
  }

  const std::vector<DataOperator>& operators_;
  const Entry& root_;
  std::vector<std::int64_t> path_;
  std::set<std::int64_t> cleared_;
};

void link_tree(std::vector<DataOperator>& operators, const Entry& root) {
  std::stable_sort(operators.begin(), operators.end(),
                   [](const DataOperator& a, const DataOperator& b) { return a.id < b.id; });
  const auto repeated =
      std::adjacent_find(operators.begin(), operators.end(),
                         [](const DataOperator& a, const DataOperator& b) { return a.id == b.id; });
  if (repeated != operators.end()) root.fail(fmt::format("lists operator {} twice", repeated->id));
  if (find_operator(operators, 0) == nullptr) root.fail("has no operator 0");

  CycleFinder cycles(operators, root);
  for (const DataOperator& start : operators) cycles.visit(start.id);

  for (const DataOperator& parent : operators) {
    for (const std::int64_t id : parent.children) {
      DataOperator& child = *find_operator(operators, id);
      if (child.parent) {
        root.fail(
            fmt::format("operator {} is a child of both {} and {}", id, *child.parent, parent.id));
      }
      child.parent = parent.id;
    }
  }
}

}  // namespace

std::vector<DataOperator> parse_pipeline(const Context& context, const InputFile& file) {
  const SampleFile document(context, file, max_pipeline_bytes);
  const Entry root(document.root(), "", document);
  const double sampling_interval = root.get("sampling_interval", real_in, "a number");
  std::vector<DataOperator> operators;
  for (const Entry& entry : root.entries("op_info")) {
    if (operators.size() == max_operators) {
      root.fail(fmt::format("has more than the limit of {}", counted(max_operators, "operator")));
    }
    operators.push_back(parse_operator(entry));
    operators.back().sampling_interval_ms = sampling_interval;
  }
  link_tree(operators, root);
  return operators;
}

std::map<std::int64_t, double> parse_cpu_use(const Context& context, const InputFile& file) {
  const SampleFile document(context, file, max_cpu_bytes);
  std::map<std::int64_t, double> use;
  for (const Entry& entry : Entry(document.root(), "", document).entries("op_info")) {
    const std::int64_t id = entry.get("op_id", integer_in, "a whole number");
    if (id == whole_process_id) continue;
    const Entry metrics = entry.entry("metrics");
    const auto [user_samples, user] = metrics.sum("user_utilization", SIZE_MAX);
    const auto [samples, system] = metrics.sum("sys_utilization", user_samples);
    const double total =
        system + (samples == user_samples ? user : metrics.sum("user_utilization", samples).second);
    if (!use.emplace(id, samples == 0 ? 0 : total / samples).second) {
      entry.fail(fmt::format("repeats operator {}", id));
    }
  }
  return use;
}

}  // namespace tracemill::minddata
