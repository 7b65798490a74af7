#include "stages/verify/comparison.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <optional>
#include <span>
#include <string_view>

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include "tracemill/csv_reader.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::verify {
namespace {

struct Tolerance {
  std::string_view name_ending;
  double absolute;
  double relative = 0;
};

/// The first that fits counts. They allow for the exporter's rounding and for nothing else.
constexpr auto tolerances = std::to_array<Tolerance>({
    {"Wait Time(us)", 0.51},
    {"launch(us)", 0.0081},
    {"Time(us)", 0.0041, 2e-5},  // sums of durations
    {"(us)", 0.0041},
    {"(ms)", 0.00011},
    {"(MB)", 1e-6},
    {"(GB/s)", 0.00011, 1e-3},
    {"utilization(%)", 0.0011, 1e-3},
    {"Variance", 0.002, 1e-3},
    {"", 0.0011},
});

bool agree(std::string_view name, std::string_view exported, std::string_view decoded) {
  if (exported == decoded) return true;
  // Ids can be too long for a double.
  if (std::ranges::all_of(exported, is_digit) && std::ranges::all_of(decoded, is_digit))
    return false;
  const std::optional<double> theirs = parse_real(exported);
  const std::optional<double> ours = parse_real(decoded);
  if (!theirs || !ours) return false;
  const Tolerance& tolerance = *std::ranges::find_if(
      tolerances, [name](const Tolerance& one) { return name.ends_with(one.name_ending); });
  return std::abs(*theirs - *ours) <= tolerance.absolute + tolerance.relative * std::abs(*theirs);
}

struct Mismatch {
  std::string field;
  std::string exported;
  std::optional<std::string> decoded;
};

std::vector<Mismatch> mismatches(const Fields& exported, const Fields& decoded) {
  std::vector<Mismatch> found;
  for (const auto& [name, value] : exported) {
    const auto ours = std::ranges::find(decoded, name, &Fields::value_type::first);
    if (ours == decoded.end()) {
      if (value != not_available) found.push_back({name, value, std::nullopt});
    } else if (!agree(name, value, ours->second)) {
      found.push_back({name, value, ours->second});
    }
  }
  return found;
}

std::string as_microseconds(Nanoseconds time) {
  std::string text;
  append_microseconds(text, time);
  return text;
}

class Comparer {
 public:
  Comparer(const Listing& exported, const Listing& decoded)
      : exported_(exported), decoded_(decoded), partners_(exported.entries.size(), unpaired) {}

  Comparison run() {
    pair_entries();
    // In the export's order, which is the quickest to read it in.
    std::vector<bool> is_paired(decoded_.entries.size());
    for (std::size_t index = 0; index < partners_.size(); ++index) {
      if (partners_[index] == unpaired) {
        count_alone("only in the export", exported_.entries[index]);
      } else {
        is_paired[partners_[index]] = true;
        compare_pair(index, partners_[index]);
      }
    }
    for (std::size_t index = 0; index < is_paired.size(); ++index) {
      if (!is_paired[index]) count_alone("only in the raw data", decoded_.entries[index]);
    }
    for (const Kind& kind : kinds_) {
      result_.lines.push_back(fmt::format("{}: {}{}", kind.name, kind.first,
                                          kind.count == 1 ? "" : and_more(kind.count - 1)));
    }
    if (!undecoded_.empty()) result_.lines.push_back("not decoded: " + join(undecoded_, ", "));
    return std::move(result_);
  }

 private:
  using Indices = std::vector<std::size_t>;
  static constexpr std::size_t unpaired = std::numeric_limits<std::size_t>::max();

  struct Kind {
    std::string name;
    std::string first;
    std::size_t count = 0;
  };

  static std::string and_more(std::size_t count) {
    return fmt::format(" (and {} more)", with_thousands(count));
  }

  static std::string label(const Listing::Entry& entry) {
    if (entry.start == 0) return std::string(entry.subject.view());
    return fmt::format("{} at {} us", entry.subject.view(), as_microseconds(entry.start));
  }

  void pair_entries() {
    absl::flat_hash_map<Symbol, std::pair<Indices, Indices>> subjects;
    for (std::size_t index = 0; index < exported_.entries.size(); ++index) {
      subjects[exported_.entries[index].subject].first.push_back(index);
    }
    for (std::size_t index = 0; index < decoded_.entries.size(); ++index) {
      subjects[decoded_.entries[index].subject].second.push_back(index);
    }
    for (auto& [subject, sides] : subjects) pair_subject(sides.first, sides.second);
  }

  /// Equally many are paired in order, so that a wrong clock shows as that and not as losses.
  void pair_subject(Indices& theirs, Indices& ours) {
    const auto their_start = [this](std::size_t index) { return exported_.entries[index].start; };
    const auto our_start = [this](std::size_t index) { return decoded_.entries[index].start; };
    std::ranges::stable_sort(theirs, {}, their_start);
    std::ranges::stable_sort(ours, {}, our_start);
    const bool goes_by_time = theirs.size() != ours.size();
    auto next = ours.begin();
    for (const std::size_t index : theirs) {
      const Nanoseconds start = their_start(index);
      while (goes_by_time && next != ours.end() && our_start(*next) < start - exported_.start_slack)
        ++next;
      if (next == ours.end()) return;
      if (goes_by_time && our_start(*next) > start + exported_.start_slack) continue;
      const auto later =
          std::ranges::upper_bound(next, ours.end(), our_start(*next), {}, our_start);
      if (later - next > 1) bring_forward_match(index, {next, later});
      partners_[index] = *next++;
    }
  }

  /// Entries that start together may come in any order.
  void bring_forward_match(std::size_t index, std::span<std::size_t> tied) const {
    constexpr std::size_t most_tried = 64;
    const Fields wanted = exported_.fields_of(index);
    for (std::size_t& candidate : tied.first(std::min(tied.size(), most_tried))) {
      if (!mismatches(wanted, decoded_.fields_of(candidate)).empty()) continue;
      std::swap(candidate, tied.front());
      return;
    }
  }

  void compare_pair(std::size_t theirs, std::size_t ours) {
    const Listing::Entry& entry = exported_.entries[theirs];
    std::vector<Mismatch> found = mismatches(exported_.fields_of(theirs), decoded_.fields_of(ours));
    const Nanoseconds start = decoded_.entries[ours].start;
    if (start < entry.start - exported_.start_slack ||
        start > entry.start + exported_.start_slack) {
      found.push_back({"start(us)", as_microseconds(entry.start), as_microseconds(start)});
    }
    ++result_.entries;
    result_.differing += found.empty() ? 0 : 1;
    for (const auto& [field, exported, decoded] : found) {
      if (decoded) {
        count(field, fmt::format("{} in the export but {} in the raw data, for {}", exported,
                                 *decoded, label(entry)));
      } else if (std::ranges::count(undecoded_, field) == 0) {
        undecoded_.push_back(field);
      }
    }
  }

  void count_alone(const std::string& side, const Listing::Entry& entry) {
    ++result_.entries;
    ++result_.differing;
    count(side, label(entry));
  }

  void count(const std::string& name, std::string example) {
    auto kind = std::ranges::find(kinds_, name, &Kind::name);
    if (kind == kinds_.end()) kind = kinds_.insert(kind, {name, std::move(example)});
    ++kind->count;
  }

  const Listing& exported_;
  const Listing& decoded_;
  Indices partners_;  // by exported entry
  std::vector<Kind> kinds_;
  std::vector<std::string> undecoded_;
  Comparison result_;
};

}  // namespace

Comparison compare(const Listing& exported, const Listing& decoded) {
  return Comparer(exported, decoded).run();
}

}  // namespace tracemill::verify
