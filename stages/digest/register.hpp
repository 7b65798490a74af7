#pragma once

namespace tracemill {

class Registry;

void register_digest_stages(Registry& registry);

}  // namespace tracemill
