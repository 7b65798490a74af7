// The ranks' link records of one group and step, put together between global ranks.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "stages/cluster/packing.hpp"
#include "stages/cluster/sections.hpp"
#include "stages/communication/ordered_map.hpp"

namespace tracemill::cluster {

/// The links of one pick, by their source and target.
using MatrixRow = communication::OrderedMap<std::pair<int, int>, std::optional<PackedLink>>;

/// The links that have an end which no rank of the job is known to be.
struct LeftOut {
  std::uint64_t count = 0;
  std::string first;
};

/// Calls `take` with each row that has links, and its name before the @. The total comes last.
LeftOut merge_links(const Section& section, const Spool& spool,
                    const std::function<void(std::string_view, const MatrixRow&)>& take);

}  // namespace tracemill::cluster
