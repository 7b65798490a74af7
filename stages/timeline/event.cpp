#include <algorithm>
#include <array>
#include <stdexcept>

#include "stages/formats/json_text.hpp"
#include "tracemill/ascend/events.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

constexpr std::size_t max_event_size = 88;
static_assert(sizeof(Event) <= max_event_size && std::is_trivially_copyable_v<Event>);

std::string merged_args(std::string_view source, Symbol extra_args) {
  const std::string_view own = find_json_member(source, "args");
  if (extra_args.empty() && own.starts_with('{')) return std::string(own);
  if (extra_args.view().starts_with('{') && (own.empty() || extra_args == own)) {
    return std::string(extra_args.view());
  }
  std::string merged;
  append_merged_objects(merged, own, extra_args.view());
  return merged;
}

Layer layer_named(std::string_view name) {
  static constexpr std::array<std::pair<std::string_view, Layer>, 11> layers{{
      {"MindSpore", Layer::framework},
      {"Python", Layer::framework},
      {"CPU OP", Layer::cpu_operators},
      {"Scope Layer", Layer::scopes},
      {"python", Layer::mstx},
      {"python3", Layer::mstx},
      {"CANN", Layer::cann},
      {"Ascend Hardware", Layer::hardware},
      {"HCCL", Layer::communication},
      {"Communication", Layer::communication},
      {"Overlap Analysis", Layer::overlap},
  }};
  for (const auto& [known, layer] : layers) {
    if (known == name) return layer;
  }
  return Layer::other;
}

}  // namespace

// Each field has a multiplier of its own, so that the products do not wait for one another.
std::uint32_t Event::fingerprint() const {
  constexpr int half = 32;
  const auto mixed = [](std::uint64_t field, std::uint64_t odd_multiplier) {
    const std::uint64_t product = field * odd_multiplier;
    return (product ^ (product >> half)) * odd_multiplier;
  };
  const std::uint64_t texts = std::uint64_t{name.hash()} << half | category.hash();
  const std::uint64_t sum = mixed(start, 0x9E3779B97F4A7C15U) +
                            mixed(duration, 0xBF58476D1CE4E5B9U) + mixed(pid, 0x94D049BB133111EBU) +
                            mixed(tid, 0xD6E8FEB86659FD93U) + mixed(flow_id, 0xFF51AFD7ED558CCDU) +
                            mixed(texts, 0xC2B2AE3D27D4EB4FU) +
                            mixed(static_cast<unsigned char>(phase), 0xC4CEB9FE1A85EC53U);
  return sum >> half;
}

std::string Event::args() const {
  return merged_args(source.empty() ? std::string() : source.load(), extra_args);
}

std::string Event::args(SpanReader& read) const {
  return merged_args(source.empty() ? std::string_view() : read(source), extra_args);
}

std::string Event::metadata_value() const {
  // Readers copy a metadata event's args there, and this spares each consumer a read of the file.
  const std::string_view name = find_json_member(extra_args.view(), "name");
  if (!name.empty()) return decode_json_string(name);
  const std::string all = args();
  for (const std::string_view key : {"name", "labels", "sort_index"}) {
    const std::string_view value = find_json_member(all, key);
    if (!value.empty()) return decode_json_string(value);
  }
  return {};
}

void EventBatch::add(const Event& event, std::string_view args) {
  constexpr std::size_t usual_batch_size = 4096;
  args = trim(args);
  if (!args.empty() && !(args.starts_with('{') && args.ends_with('}'))) {
    throw std::invalid_argument("the args of an event must be a JSON object");
  }
  const std::string_view members = args.empty() ? args : trim(args.substr(1, args.size() - 2));
  if (events_.empty()) events_.reserve(usual_batch_size);
  events_.push_back(event);
  if (members.empty()) return;
  texts_.add(events_.size() - 1, text_.assign(R"({"args":{)").append(members).append("}}"));
  events_.back().args_tail = only_args;
}

std::vector<Event> EventBatch::take() {
  store_->attach(texts_, events_, &Event::source);
  return std::exchange(events_, {});
}

Event without_source(Event event, SpanReader& read, Interner& intern) {
  const std::string args = event.args(read);
  event.extra_args = args == "{}" ? Symbol() : intern(args);
  event.source = {};
  event.args_tail = 0;
  event.seal = 0;
  return event;
}

void Layers::learn_metadata(const Event& event) {
  if (event.name == "process_name" && !names_.contains(event.pid)) {
    names_.emplace(event.pid, event.metadata_value());
  } else if (event.name == "thread_name" && !thread_names_.contains({event.pid, event.tid})) {
    thread_names_.emplace(std::pair(event.pid, event.tid), event.metadata_value());
  }
}

std::string_view Layers::name(std::int64_t pid) const {
  const auto found = names_.find(pid);
  return found == names_.end() ? std::string_view() : found->second;
}

std::string_view Layers::thread_name(std::int64_t pid, std::int64_t tid) const {
  const auto found = thread_names_.find({pid, tid});
  return found == thread_names_.end() ? std::string_view() : found->second;
}

Layer Layers::kind(std::int64_t pid) const {
  return layer_named(name(pid));
}

bool Layers::has(Layer kind) const {
  return std::ranges::any_of(
      names_, [kind](const auto& entry) { return layer_named(entry.second) == kind; });
}

}  // namespace tracemill
