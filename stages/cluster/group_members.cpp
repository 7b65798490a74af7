#include <set>

#include "stages/cluster/records.hpp"
#include "stages/cluster/register.hpp"
#include "stages/communication/ordered_map.hpp"
#include "stages/database/survey.hpp"
#include "stages/formats/json_document.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/communication.hpp"
#include "tracemill/ascend/hccl.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::cluster {
namespace {

constexpr ProblemKind unreadable_metadata{"group_names_unreadable", Severity::damage};

/// "0,2", or nothing unless `value` is a list of ranks.
std::string rank_list(JsonValue value) {
  simdjson::dom::array items;
  if (value.get(items) != simdjson::SUCCESS) return {};
  std::string list;
  for (const simdjson::dom::element item : items) {
    const std::int64_t rank = integer_in(simdjson::dom::element(item)).value_or(-1);
    if (rank < 0 || rank > std::numeric_limits<int>::max()) return {};
    if (!list.empty()) list += ',';
    append_integer(list, rank);
  }
  return list;
}

class GroupMembers {
 public:
  explicit GroupMembers(Context& context) : context_(context) {}

  void take_operators(const Batch<CommunicationOperator>& operators) {
    for (const CommunicationOperator& op : operators) uses_[op.group].note(op.point_to_point);
  }

  void take_links(const Batch<LinkTransfer>& links) {
    for (const LinkTransfer& link : links) {
      Use& use = uses_[link.group];
      use.note(link.point_to_point);
      if (link.source == link.target) use.positions.insert(link.source);
    }
  }

  void finish() {
    if (uses_.empty()) return;
    std::vector<GroupMember> members;
    for (const auto& [group, use] : uses_) {
      GroupMember member{.group = group};
      if (use.positions.size() == 1) member.position = *use.positions.begin();
      if (use.collective) members.push_back(member);
      member.point_to_point = true;
      if (use.point_to_point) members.push_back(member);
    }
    try {
      if (const auto metadata = load_metadata()) add_declarations(*metadata, members);
    } catch (const InputError& error) {
      context_.report(unreadable_metadata, error.place(),
                      std::string(error.what()) + "; this rank gives its groups no names");
    }
    context_.emit(std::move(members));
  }

 private:
  struct Use {
    bool collective = false;
    bool point_to_point = false;
    std::set<std::uint32_t> positions;

    void note(bool is_point_to_point) { (is_point_to_point ? point_to_point : collective) = true; }
  };

  std::optional<JsonDocument> load_metadata() const {
    const auto files = context_.capture().files_of(role::profiler_metadata);
    if (files.empty()) return database::declared_metadata(context_);
    return JsonDocument::load(context_, *files.back());
  }

  void add_declarations(const JsonDocument& metadata, std::vector<GroupMember>& members) const {
    simdjson::dom::object groups;
    if (metadata.root()["parallel_group_info"].get(groups) != simdjson::SUCCESS) return;
    absl::flat_hash_map<std::string, simdjson::dom::key_value_pair> by_hash;
    for (const auto group : groups) by_hash.try_emplace(hccl::group_hash(group.key), group);

    SymbolPool& symbols = context_.symbols();
    for (GroupMember& member : members) {
      const auto found = by_hash.find(std::string(member.group.view()));
      if (found == by_hash.end()) continue;
      const auto& [id, declaration] = found->second;
      member.id = symbols.intern(id);
      member.name = symbols.intern(text_in(declaration["group_name"]).value_or(""));
      member.declared_ranks = symbols.intern(rank_list(declaration["global_ranks"]));
    }
  }

  Context& context_;
  communication::OrderedMap<Symbol, Use> uses_;
};

}  // namespace

void register_group_members(Registry& registry) {
  registry
      .add<GroupMembers>("communication_groups", Scope::capture,
                         "Lists the communication groups that a rank uses, with what "
                         "profiler_metadata.json says of them.")
      .input("operators", &GroupMembers::take_operators, "the operators", Need::optional)
      .input("links", &GroupMembers::take_links,
             "link records, which show the rank's number in each group", Need::optional)
      .output<GroupMember>("a record for each group and class of operators");
}

}  // namespace tracemill::cluster
