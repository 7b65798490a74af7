#include "stages/cluster/groups.hpp"
#include "stages/cluster/register.hpp"
#include "stages/communication/names.hpp"
#include "tracemill/json_writer.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::cluster {
namespace {

/// A group, as one class of operators uses it.
struct Use {
  bool point_to_point = false;
  const RankSet* seen = nullptr;
  std::string_view hash;
  const Group* group = nullptr;
};

void write_ranks(JsonWriter& json, const RankSet& ranks) {
  json.begin_array();
  for (const int rank : ranks) json.integer(rank);
  json.end_array();
}

std::string format_uses(const std::vector<Use>& uses) {
  std::string out;
  JsonWriter json(out);
  json.begin_object();
  for (const bool point_to_point : {false, true}) {
    json.key(communication::class_key(point_to_point)).begin_array();
    for (const Use& use : uses) {
      if (use.point_to_point == point_to_point) write_ranks(json, *use.seen);
    }
    json.end_array();
  }
  json.key("comm_group_parallel_info").begin_array();
  for (const Use& use : uses) {
    json.begin_object().key("type").text(communication::class_key(use.point_to_point));
    write_ranks(json.key("rank_set"), use.group->members(use.point_to_point));
    json.key("group_name").text(use.hash);
    json.key("group_id").text(use.group->id);
    json.key("pg_name").text(use.group->name).end_object();
  }
  json.end_array().end_object();
  return out + '\n';
}

class GroupWriter {
 public:
  explicit GroupWriter(Context& context) : context_(context) {}

  void take(const Batch<GroupMember>& members) { groups_.add(members); }

  void finish() {
    std::vector<Use> uses;
    for (const auto& [hash, group] : groups_.all()) {
      uses.push_back({false, &group.collective_ranks, hash, &group});
      uses.push_back({true, &group.point_to_point_ranks, hash, &group});
    }
    std::erase_if(uses, [](const Use& use) { return use.seen->empty(); });
    if (uses.empty() || !is_cluster(context_)) return;
    std::ranges::stable_sort(
        uses, {}, [](const Use& use) { return std::tie(use.point_to_point, *use.seen); });
    context_.create_file(output_path("communication_group.json")).write(format_uses(uses));
  }

 private:
  Context& context_;
  Groups groups_;
};

}  // namespace

void register_group_writer(Registry& registry) {
  registry
      .add<GroupWriter>("communication_group_writer", Scope::job,
                        "Writes communication_group.json: the ranks of each communication group.")
      .input("groups", &GroupWriter::take, "from communication_groups");
}

}  // namespace tracemill::cluster
