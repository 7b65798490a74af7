#include "tracemill/built_in.hpp"

namespace tracemill {

std::string_view version() {
  return TRACEMILL_VERSION;
}

}  // namespace tracemill
