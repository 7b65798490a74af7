// The output folder of a run that has ended. Other people's files may lie in it too, and nothing
// here touches them. Failures throw.
#pragma once

#include <string>

namespace tracemill {

/// Removes the files that tracemill wrote and nobody has changed since, and the folders that this
/// leaves empty. False, with nothing done, if it is no output folder or a run is writing it.
bool remove_output(const std::string& folder);

}  // namespace tracemill
