#include "stages/generic/mistakes.hpp"

#include <fmt/core.h>

namespace tracemill::generic {

void Mistakes::add(std::string_view option, std::string_view message) const {
  std::string text = option.empty() ? std::string(message) : fmt::format("{}: {}", option, message);
  if (check_ == nullptr) throw std::runtime_error(text);
  check_->error(option, std::move(text));
}

}  // namespace tracemill::generic
