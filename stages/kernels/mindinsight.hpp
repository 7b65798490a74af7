// What MindInsight's tables, under profiler/, have in common.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "tracemill/csv_writer.hpp"

namespace tracemill::mindinsight {

/// For sums of times, which may count from the epoch.
__extension__ using WideSum = __int128;

constexpr double nanoseconds_per_millisecond = 1e6;

/// Whether the capture's results are yet to be made, and it is its rank's newest.
bool has_tables(const Capture& capture);

/// The file profiler/<prefix><rank><suffix>.
CsvOutput table(const Context& context, std::string_view prefix, std::string_view suffix,
                std::string header);

/// Adds a cell, exactly.
void write_milliseconds(CsvWriter& writer, Nanoseconds time);

/// Pointers to a map's entries, by the bytes of their keys.
template <class Map>
auto sorted_entries(const Map& map) {
  std::vector<const typename Map::value_type*> entries;
  entries.reserve(map.size());
  for (const auto& entry : map) entries.push_back(&entry);
  std::sort(entries.begin(), entries.end(), [](auto a, auto b) { return a->first < b->first; });
  return entries;
}

}  // namespace tracemill::mindinsight
