#pragma once

#include "stages/diagnosis/cause.hpp"
#include "stages/diagnosis/links.hpp"

namespace tracemill::diagnosis {

/// Sets each cause's costs by replaying the job twice: without that cause, and with it alone. Drops
/// those that cost too little either way, and puts the costliest first.
void price(const Observation& seen, const Links& links, std::vector<Cause>& causes);

}  // namespace tracemill::diagnosis
