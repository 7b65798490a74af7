// Records as they are compared, without what the exporter leaves to chance: the ids of layers,
// threads, flows and connections, and the order of things that start together.
// A listing refers to its records, which must outlive it.
#pragma once

#include <initializer_list>
#include <span>
#include <string_view>

#include "stages/verify/comparison.hpp"
#include "tracemill/ascend/communication.hpp"
#include "tracemill/ascend/kernels.hpp"
#include "tracemill/ascend/tables.hpp"
#include "tracemill/ascend/timeline.hpp"

namespace tracemill::verify {

Listing list_kernels(std::span<const Kernel> kernels);

/// The rows of one table, whose subjects are the cells of the `keys`.
Listing list_rows(std::span<const CarriedRows> tables, std::string_view role,
                  std::initializer_list<std::string_view> keys, SymbolPool& symbols);

Listing list_slices(std::span<const Event> events, Layer layer, SymbolPool& symbols);
Listing list_overlap(std::span<const Event> events);
/// The flows from the host to the device, by their ends.
Listing list_flows(std::span<const Event> events, SymbolPool& symbols);

Listing list_operators(std::span<const CommunicationOperator> operators, SymbolPool& symbols);
Listing list_links(std::span<const LinkTransfer> links, SymbolPool& symbols);

}  // namespace tracemill::verify
