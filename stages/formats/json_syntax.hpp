// simdjson says that a document is wrong, but not where. This runs only after it has said so.
#pragma once

#include <string>

namespace tracemill {

/// Blanks out trailing commas. Throws InputError, with the place in `file`, at any other mistake
/// in the structure. Escapes and the spelling of numbers are left for the parser to judge.
void mend_or_locate_json_error(std::string& text, const std::string& file);

}  // namespace tracemill
