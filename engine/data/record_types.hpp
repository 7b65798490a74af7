// What the engine alone needs to know of record types.
#pragma once

#include <vector>

#include "tracemill/stage.hpp"

namespace tracemill {

/// Before a stage's name or type, it means tracemill's own, whatever else has that name.
constexpr std::string_view built_in_prefix = "builtin-";

/// The columns as a job-scope stage sees them: led by `rank`, unless they have one already.
Columns with_rank_column(Columns columns);

/// Each library has its own copy of a type's description, and a plugin may have a namesake of a
/// type that tracemill gained later. So neither the address nor the name alone tells.
bool is_same_type(const RecordType& a, const RecordType& b);

/// False if storing a record would lose some of it: the type has no codec, and has room that
/// neither its columns nor their alignment explain. A field that fits in such padding goes unseen.
bool is_stored_whole(const RecordType& type);

/// Those that the stages take or give, with repeats.
std::vector<const RecordType*> record_types(const Registry& registry);

/// Whether the port's producers make one stream. A stage that asks for `one_or_more` may instead
/// tell them apart, by Context::input_stage.
inline bool is_one_stream(const StageType::Input& port) {
  return port.need != Need::one_or_more;
}

}  // namespace tracemill
