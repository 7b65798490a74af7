// Comparing two lists of the same things: one from msprof's export, one decoded from raw data.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "tracemill/symbol.hpp"
#include "tracemill/value.hpp"

namespace tracemill::verify {

/// Names and values, as text. A name's ending gives the unit, and with it the tolerance.
using Fields = std::vector<std::pair<std::string, std::string>>;

/// How far the exporter's floating-point times stray from the exact ones.
constexpr Nanoseconds time_slack = 4;

struct Listing {
  /// Those of one subject are told apart by their starts.
  struct Entry {
    Symbol subject;
    Nanoseconds start = 0;  // 0 if it has none
  };

  std::vector<Entry> entries;
  /// Of the entry with that index. Read only when compared, as they are far larger than entries.
  std::function<Fields(std::size_t)> fields_of;
  Nanoseconds start_slack = time_slack;
};

struct Comparison {
  std::size_t entries = 0;  // of either side, counting a pair once
  std::size_t differing = 0;
  /// For each kind of difference, how often it occurs and its first case.
  std::vector<std::string> lines;
};

/// A field that only `decoded` has is no difference: older exporters write fewer.
Comparison compare(const Listing& exported, const Listing& decoded);

}  // namespace tracemill::verify
