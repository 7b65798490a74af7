#include "tools/synth/faults.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <optional>
#include <set>

#include <fmt/format.h>

#include "tools/synth/model.hpp"

namespace tracemill::synth {
namespace {

constexpr std::array<std::string_view, 6> kind_names = {
    "slow_compute", "host_bound", "data_wait", "stall", "slow_link", "stage_imbalance"};

constexpr double largest_factor = 1000;
constexpr double longest_delay = 100'000;

std::vector<std::string_view> split_at_commas(std::string_view text) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    parts.push_back(text.substr(0, text.find(',')));
    text.remove_prefix(std::min(text.size(), parts.back().size() + 1));
  }
  return parts;
}

template <typename Number>
Number parse_number(std::string_view key, std::string_view text, Number least, Number most) {
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || !(least <= value && value <= most)) {
    throw UsageError(fmt::format("{} must be from {} to {}, not '{}'", key, least, most, text));
  }
  return value;
}

// Reads a list such as `0-3,9`.
std::vector<int> parse_list(std::string_view key, std::string_view text, int least, int most) {
  std::set<int> values;
  for (const std::string_view range : split_at_commas(text)) {
    const std::size_t dash = range.find('-', 1);
    const int first = parse_number(key, range.substr(0, dash), least, most);
    const int last = dash == std::string_view::npos
                         ? first
                         : parse_number(key, range.substr(dash + 1), first, most);
    for (int value = first; value <= last; ++value) values.insert(value);
  }
  if (values.empty()) throw UsageError(fmt::format("{} has no value", key));
  return {values.begin(), values.end()};
}

// A fault's `key=value` pairs. A part without `=` continues the list before it.
class Settings {
 public:
  explicit Settings(std::string_view text) {
    std::string* value = nullptr;
    for (const std::string_view part : split_at_commas(text)) {
      if (const std::size_t equals = part.find('='); equals != std::string_view::npos) {
        const auto [entry, added] =
            values_.emplace(part.substr(0, equals), part.substr(equals + 1));
        if (!added) throw UsageError(fmt::format("{} is given twice", entry->first));
        value = &entry->second;
      } else if (value != nullptr) {
        value->append(",").append(part);
      } else {
        throw UsageError(fmt::format("expected key=value, not '{}'", part));
      }
    }
  }

  std::optional<std::string> take(const std::string& key) {
    known_.push_back(key);
    auto entry = values_.extract(key);
    return entry ? std::optional(std::move(entry.mapped())) : std::nullopt;
  }

  template <typename Number>
  Number take_number(const std::string& key, Number fallback, Number least, Number most) {
    const auto text = take(key);
    return text ? parse_number(key, *text, least, most) : fallback;
  }

  Nanoseconds take_delay(const std::string& key, double fallback, Nanoseconds unit) {
    return scaled(unit, take_number(key, fallback, 0.0, longest_delay));
  }

  void reject_the_rest() const {
    if (values_.empty()) return;
    throw UsageError(fmt::format("unknown key '{}'; this kind takes {}", values_.begin()->first,
                                 fmt::join(known_, ", ")));
  }

 private:
  std::map<std::string, std::string> values_;
  std::vector<std::string> known_;
};

template <typename Predicate>
std::vector<int> ranks_where(const Layout& layout, Predicate chosen) {
  std::vector<int> ranks;
  for (int rank = 0; rank < layout.ranks(); ++rank) {
    if (chosen(rank)) ranks.push_back(rank);
  }
  return ranks;
}

std::vector<int> take_victims(Settings& settings, const Layout& layout) {
  const auto ranks = settings.take("ranks");
  const auto host = settings.take("host");
  if (ranks.has_value() == host.has_value()) throw UsageError("give either ranks= or host=");
  if (ranks == "all") return ranks_where(layout, [](int) { return true; });
  if (ranks) return parse_list("ranks", *ranks, 0, layout.ranks() - 1);
  auto victims = ranks_where(layout, [&](int rank) { return layout.host_name(rank) == *host; });
  if (victims.empty()) {
    throw UsageError(
        fmt::format("no host is named '{}'; they are node0 to node{}", *host, layout.hosts() - 1));
  }
  return victims;
}

std::string take_operator_type(Settings& settings) {
  const auto type = settings.take("op");
  if (const auto types = kernel_types(); type && !types.contains(*type)) {
    throw UsageError(
        fmt::format("no operator has type '{}'; the types are {}", *type, fmt::join(types, ", ")));
  }
  return type.value_or("");
}

std::vector<int> take_steps(Settings& settings, const Options& options) {
  const auto steps = settings.take("steps");
  if (!steps) return {options.first_step + options.steps / 2};
  return parse_list("steps", *steps, options.first_step, options.first_step + options.steps - 1);
}

std::vector<int> take_link(Settings& settings, const Layout& layout) {
  auto ends = parse_list("ranks", settings.take("ranks").value_or(""), 0, layout.ranks() - 1);
  if (ends.size() != 2) throw UsageError("a link needs two ranks, as in ranks=0,1");
  const std::vector<int> neighbours = layout.data_neighbours(ends[0]);
  if (!std::ranges::binary_search(neighbours, ends[1]) &&
      !std::ranges::binary_search(layout.data_neighbours(ends[1]), ends[0])) {
    throw UsageError(fmt::format("ranks {} and {} exchange no data; rank {} sends to {}", ends[0],
                                 ends[1], ends[0], fmt::join(neighbours, ", ")));
  }
  return ends;
}

std::vector<int> take_stage(Settings& settings, const Layout& layout) {
  const int last = layout.stages() - 1;
  if (last == 0) throw UsageError("this needs --pipeline-stages 2 or more");
  const int stage = settings.take_number("stage", last, 0, last);
  return ranks_where(layout, [&](int rank) { return layout.stage_of(rank) == stage; });
}

FaultKind parse_kind(std::string_view name) {
  const auto* found = std::ranges::find(kind_names, name);
  if (found == kind_names.end()) {
    throw UsageError(fmt::format("unknown kind; the kinds are {}", fmt::join(kind_names, ", ")));
  }
  return static_cast<FaultKind>(found - kind_names.begin());
}

Fault parse_fault(std::string_view text, const Options& options, const Layout& layout) {
  const std::string_view name = text.substr(0, text.find(':'));
  Fault fault{.kind = parse_kind(name)};
  Settings settings(text.substr(std::min(text.size(), name.size() + 1)));
  switch (fault.kind) {
    case FaultKind::slow_compute:
      fault.ranks = take_victims(settings, layout);
      // Below 1 it makes a job faster, for trying comparisons.
      fault.factor = settings.take_number("factor", 1.3, 0.1, largest_factor);
      fault.operator_type = take_operator_type(settings);
      break;
    case FaultKind::host_bound:
      fault.ranks = take_victims(settings, layout);
      fault.delay = settings.take_delay("launch_us", 900, microsecond);
      break;
    case FaultKind::data_wait:
      fault.ranks = take_victims(settings, layout);
      fault.delay = settings.take_delay("ms", 5, millisecond);
      break;
    case FaultKind::stall:
      fault.ranks = take_victims(settings, layout);
      fault.delay = settings.take_delay("ms", 30, millisecond);
      fault.steps = take_steps(settings, options);
      break;
    case FaultKind::slow_link:
      fault.ranks = take_link(settings, layout);
      fault.factor = settings.take_number("factor", 4.0, 1.0, largest_factor);
      break;
    case FaultKind::stage_imbalance:
      fault.ranks = take_stage(settings, layout);
      fault.factor = settings.take_number("factor", 1.5, 1.0, largest_factor);
      break;
  }
  settings.reject_the_rest();
  return fault;
}

}  // namespace

bool Fault::strikes(int rank) const {
  return std::ranges::binary_search(ranks, rank);
}

std::string_view name_of(FaultKind kind) {
  return kind_names.at(static_cast<std::size_t>(kind));
}

std::vector<Fault> parse_faults(const Options& options, const Layout& layout) {
  std::vector<Fault> faults;
  for (const std::string& text : options.faults) {
    try {
      faults.push_back(parse_fault(text, options, layout));
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("--fault {}: {}", text, error.what()));
    }
  }
  return faults;
}

}  // namespace tracemill::synth
