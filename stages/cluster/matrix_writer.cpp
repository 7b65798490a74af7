#include <fmt/core.h>

#include "stages/cluster/packing.hpp"
#include "stages/cluster/register.hpp"
#include "stages/cluster/sections.hpp"
#include "stages/communication/names.hpp"
#include "stages/communication/nested_file.hpp"
#include "stages/communication/record_json.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::cluster {
namespace {

namespace field = communication::field;
using communication::NestedFile;
using communication::OrderedMap;
using Section = Sections<std::vector<Extent>>::Section;

constexpr ProblemKind unknown_link_end{"cluster_link_end_unknown", Severity::note};
constexpr const char* file_name = "cluster_communication_matrix.json";

/// Without a JsonWriter, which would spend most of this stage's time on escaping the same keys.
void format_link(std::string& out, const PackedLink& link) {
  out.clear();
  out.append(R"~({"Transport Type":)~");
  if (link.transport == unnamed_transport) {
    out += "null";
  } else {
    append_json_string(out, link.transport);
  }
  append_real(out.append(R"~(,"Transit Time(ms)":)~"), link.transit_ms);
  append_real(out.append(R"~(,"Transit Size(MB)":)~"), link.size_mb);
  append_json_string(out.append(R"~(,"Op Name":)~"), link.operator_name);
  append_real(out.append(R"~(,"Bandwidth(GB/s)":)~"),
              communication::quotient(link.size_mb, link.transit_ms));
  out += '}';
}

/// The links of one pick, between global ranks.
class Row {
 public:
  void add(std::pair<int, int> ends, const PackedLink& link) {
    std::optional<PackedLink>& sum = links_[ends];
    if (!sum) {
      sum = link;
      return;
    }
    sum->size_mb += link.size_mb;
    sum->transit_ms += link.transit_ms;
  }

  void write(JsonWriter& json, std::string_view name, std::string_view hash) const {
    if (links_.empty()) return;
    std::string text;
    json.key(communication::join_key(name, hash)).begin_object();
    for (const auto& [ends, link] : links_) {
      format_link(text, *link);
      json.key(communication::link_key(ends.first, ends.second)).raw(text);
    }
    json.end_object();
  }

 private:
  OrderedMap<std::pair<int, int>, std::optional<PackedLink>> links_;
};

struct Formatted {
  std::string members;
  std::uint64_t left_out = 0;
  std::string first_left_out;
};

Formatted format_section(const Section& section, const Spool& spool) {
  std::string room;
  std::vector<stored::LinkList> blocks;
  blocks.reserve(section.content.size());
  for (const std::string_view items : gather(spool, section.content, room)) {
    blocks.push_back(LinkPacking::unpack(items));
  }
  Formatted formatted;
  OrderedMap<std::string_view, Row> rows;
  Row total;
  for (std::size_t block = 0; block < section.content.size(); ++block) {
    const int reporter = section.content[block].rank;
    for (int index = 0; index < blocks[block].row_size(); ++index) {
      const PackedLink link = LinkPacking::at(blocks[block], index);
      const auto source = section.group->seating.rank_at(link.source, reporter);
      const auto target = section.group->seating.rank_at(link.target, reporter);
      if (source && target) {
        rows[link.row].add({*source, *target}, link);
        if (link.is_total) total.add({*source, *target}, link);
      } else if (formatted.left_out++ == 0) {
        formatted.first_left_out = fmt::format(
            "left out rank {}'s link {}-{} in group {}: no rank of this job is known to be number "
            "{} there",
            reporter, link.source, link.target, section.hash, source ? link.target : link.source);
      }
    }
  }

  JsonWriter json(formatted.members);
  for (const auto& [name, row] : rows) row.write(json, name, section.hash);
  total.write(json, field::total, section.hash);
  return formatted;
}

class MatrixWriter {
 public:
  explicit MatrixWriter(Context& context)
      : context_(context),
        is_cluster_(is_cluster(context)),
        file_(context, output_path(file_name), NestedFile::IfEmpty::omit),
        spool_(context, "communication links") {}

  void take_groups(const Batch<GroupMember>& members) { sections_.add(members); }

  void take(const Batch<LinkBlock>& blocks) {
    if (!is_cluster_) return;
    const int rank = blocks.origin()->rank;
    for (const LinkBlock& block : blocks) {
      sections_.at(block.group, block.step, rank)
          .push_back({spool_.add(block.items).offset,
                      static_cast<std::uint32_t>(block.items.size()), rank});
    }
  }

  Routine finish() {
    sections_.fill_in_seats();
    const std::vector<const Section*> sections = sections_.in_order();
    for (const Section* section : sections) {
      context_.defer([this, section] { return format_section(*section, spool_); },
                     [this, section](const Formatted& formatted) { write(*section, formatted); });
      co_yield Pause::until_room;
    }
    co_yield Pause::until_settled;
    file_.finish();
  }

 private:
  void write(const Section& section, const Formatted& formatted) {
    file_.write(as_tuple(section.group->ranks), communication::step_key(section.step),
                formatted.members);
    if (formatted.left_out == 0) return;
    context_.report(unknown_link_end, {.file = output_path(file_name)}, formatted.first_left_out,
                    formatted.left_out);
  }

  Context& context_;
  bool is_cluster_;
  NestedFile file_;
  Spool spool_;
  Sections<std::vector<Extent>> sections_;
};

}  // namespace

void register_matrix_writer(Registry& registry) {
  registry
      .add<MatrixWriter>("cluster_communication_matrix_writer", Scope::job,
                         "Writes cluster_communication_matrix.json: traffic between global ranks, "
                         "by group and step.")
      .input("groups", &MatrixWriter::take_groups, "from communication_groups")
      .input("links", &MatrixWriter::take, "from cluster_link_packer");
}

}  // namespace tracemill::cluster
