// Telling what a column of text holds.
#pragma once

#include <optional>
#include <string_view>

#include "tracemill/value.hpp"

namespace tracemill::generic {

/// The kind of that name, as `kind_name` spells it.
std::optional<ValueKind> parse_kind(std::string_view name);

/// Whether the name ends in "_us", " us" or "(us)".
bool names_microseconds(std::string_view column);

/// The narrowest kind that holds the cell; `null` for one that says nothing, such as N/A or nan.
/// Digits that a number would not give back, as in 007, are text.
ValueKind kind_of_cell(std::string_view cell, bool in_microseconds);

/// The narrowest kind that holds cells of both kinds. The order of widening makes no difference.
ValueKind widen(ValueKind a, ValueKind b);

/// A view of `cell` if `kind` is text. Null if the cell is empty, or not of that kind.
Value cell_as(std::string_view cell, ValueKind kind);

}  // namespace tracemill::generic
