#include "engine/data/record_types.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <string>

namespace tracemill {
namespace {

/// Where a field lies in its record.
struct Footprint {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::size_t alignment = 1;
};

/// Between them they change every byte of a number, and every word of a Symbol or a string.
/// The digit is for a number that shows as text.
std::vector<Value> telling_values(ValueKind kind) {
  if (kind == ValueKind::real) return {Value::of_real(-1.0 / 3), Value::of_real(0), Value()};
  if (kind != ValueKind::text) return {Value::of_integer(-1), Value::of_integer(0), Value()};
  return {Value::of_view("fifteen letters"), Value::of_text(std::string(100, 'x')),
          Value::of_view("0"), Value()};
}

/// The bytes in which any of the others differs from the first.
Footprint changes_among(std::span<const std::string> states) {
  Footprint changed{.begin = states[0].size()};
  for (const std::string& state : states) {
    for (std::size_t at = 0; at < state.size(); ++at) {
      if (state[at] == states[0][at]) continue;
      changed = {std::min(changed.begin, at), std::max(changed.end, at + 1)};
    }
  }
  return changed.end == 0 ? Footprint() : changed;
}

/// A description does not say, so this sets the field and sees which bytes change.
Footprint footprint_of(const RecordType& type, std::size_t column, Interner& intern) {
  const std::shared_ptr<void> record = type.make_array(1);
  const std::string_view bytes(static_cast<const char*>(record.get()), type.size);
  std::vector<std::string> states{std::string(bytes)};
  for (const Value& value : telling_values(type.columns[column].kind)) {
    type.fields[column].set(record.get(), value, intern);
    states.emplace_back(bytes);
  }
  Footprint field = changes_among(states);
  if (field.end == 0) return {};
  constexpr std::size_t word = sizeof(void*);
  if (type.columns[column].kind == ValueKind::text) {
    field.alignment = word;
    field.begin -= field.begin % word;
  } else {
    // Up to the first byte that -1 and 0 share, since an optional's padding may change too.
    const auto differs = [&](std::size_t at) { return states[1][at] != states[2][at]; };
    std::size_t end = field.begin;
    while (end < field.end && differs(end)) ++end;
    field.alignment = std::clamp<std::size_t>(std::bit_floor(end - field.begin), 1, word);
  }
  field.end += (field.alignment - (field.end - field.begin) % field.alignment) % field.alignment;
  return field;
}

}  // namespace

Columns with_rank_column(Columns columns) {
  if (!find_column(columns, "rank")) {
    columns.insert(columns.begin(), {"rank", ValueKind::integer, "the rank that it came from"});
  }
  return columns;
}

bool is_same_type(const RecordType& a, const RecordType& b) {
  return a.name == b.name && a.size == b.size &&
         std::ranges::equal(a.columns, b.columns, [](const Column& left, const Column& right) {
           return left.name == right.name && left.kind == right.kind;
         });
}

bool is_stored_whole(const RecordType& type) {
  if (type.encode) return true;
  SymbolPool symbols;
  Interner intern(symbols);
  std::vector<Footprint> fields;
  for (std::size_t column = 0; column < type.fields.size(); ++column) {
    if (type.fields[column].set) fields.push_back(footprint_of(type, column, intern));
  }
  std::ranges::sort(fields, {}, &Footprint::begin);

  std::size_t explained = 0;
  std::size_t widest = 1;
  for (const Footprint& field : fields) {
    if (field.begin >= explained + field.alignment) return false;
    explained = std::max(explained, field.end);
    widest = std::max(widest, field.alignment);
  }
  return type.size < explained + widest;
}

std::vector<const RecordType*> record_types(const Registry& registry) {
  std::vector<const RecordType*> types;
  for (const StageType& stage : registry.types()) {
    types.push_back(stage.output_type);
    for (const StageType::Input& input : stage.inputs) types.push_back(input.type);
  }
  std::erase(types, nullptr);
  return types;
}

}  // namespace tracemill
