#include "stages/communication/names.hpp"

#include "stages/timeline/framework.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::communication {

OperatorKey split_key(std::string_view key) {
  const std::size_t at = key.rfind('@');
  if (at == std::string_view::npos) return {.name = key};
  return {.name = key.substr(0, at), .group = key.substr(at + 1)};
}

std::string join_key(std::string_view name, std::string_view group) {
  std::string key;
  key.reserve(name.size() + 1 + group.size());
  key.append(name);
  if (!group.empty()) key.append("@").append(group);
  return key;
}

std::string row_name(const LinkTransfer& link) {
  std::string name(link.pick == Pick::single ? link.name.view() : link.type.view());
  if (link.pick != Pick::single) (name += '-') += to_string(link.pick);
  return name;
}

bool names_its_operator(const LinkTransfer& link) {
  return link.pick != Pick::single && link.pick != Pick::total;
}

bool read_ends(std::string_view key, LinkTransfer& link) {
  const auto read = [](std::string_view text, std::uint32_t& end) {
    const std::int64_t number = parse_integer(text).value_or(-1);
    end = static_cast<std::uint32_t>(number);
    return end == number;
  };
  const std::size_t dash = key.find('-');
  return dash != std::string_view::npos && read(key.substr(0, dash), link.source) &&
         read(key.substr(dash + 1), link.target);
}

std::string step_key(std::int64_t step) {
  return "step" + std::to_string(step);
}

std::string step_key(std::int64_t step, bool is_unnumbered) {
  return is_unnumbered && step == 0 ? "step" : step_key(step);
}

bool needs_communication_files(const Capture& capture) {
  return lacks<Supply::results>(capture) &&
         (timeline::framework_of(capture).files.has_communication_at_level_none ||
          info_of(capture).profiler_level != "LevelNone");
}

const char* class_key(bool point_to_point) {
  return point_to_point ? "p2p" : "collective";
}

}  // namespace tracemill::communication
