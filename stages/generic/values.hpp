// Order, equality and arithmetic of cells. Integers and times never pass through a double.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "tracemill/value.hpp"

namespace tracemill::generic {

/// "integer", "real", "time", "text", or "any" for a column whose cells vary.
std::string_view kind_name(ValueKind kind);

/// Null, or a real that is not a number.
bool is_missing(const Value& value);
/// Null unless `number` is finite.
Value finite_or_null(double number);
/// A copy that outlives the rows that it came from.
Value owned(const Value& value);

/// Missing values, then numbers by size, then texts by their bytes.
std::weak_ordering compare(const Value& a, const Value& b);
/// Appends bytes that are the same for values that compare equal, such as 2 and 2.0.
void append_key(std::string& key, const Value& value);

/// The kind that holds numbers of both kinds, or `null` if there is none.
ValueKind common_kind(ValueKind a, ValueKind b);
/// A number as one of a common_kind. Anything else is unchanged.
Value widened(Value value, ValueKind kind);

// Each gives null for a null operand or a division by zero, and throws on text or overflow.

Value add(const Value& a, const Value& b);
Value subtract(const Value& a, const Value& b);
Value multiply(const Value& a, const Value& b);
Value divide(const Value& a, const Value& b);
Value remainder(const Value& a, const Value& b);

/// False for a missing value. Throws on text.
bool is_operand(const Value& value);
/// Rounds to the nearest, and throws if that does not fit.
std::int64_t to_integer(double number);

// Telling what a column of text holds.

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
