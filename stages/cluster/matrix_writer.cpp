#include "stages/cluster/matrix_rows.hpp"
#include "stages/cluster/register.hpp"
#include "stages/communication/names.hpp"
#include "stages/communication/nested_file.hpp"
#include "stages/communication/record_json.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::cluster {
namespace {

using communication::NestedFile;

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

struct Formatted {
  std::string members;
  LeftOut left_out;
};

Formatted format_section(const LinkSection& section, const Spool& spool) {
  Formatted formatted;
  JsonWriter json(formatted.members);
  std::string text;
  formatted.left_out =
      merge_links(section, spool, [&](std::string_view name, const MatrixRow& row) {
        json.key(communication::join_key(name, section.hash)).begin_object();
        for (const auto& [ends, link] : row) {
          format_link(text, *link);
          json.key(communication::link_key(ends.first, ends.second)).raw(text);
        }
        json.end_object();
      });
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
    const std::vector<const LinkSection*> sections = sections_.in_order();
    for (const LinkSection* section : sections) {
      context_.defer([this, section] { return format_section(*section, spool_); },
                     [this, section](const Formatted& formatted) { write(*section, formatted); });
      co_yield Pause::until_room;
    }
    co_yield Pause::until_settled;
    file_.finish();
  }

 private:
  void write(const LinkSection& section, const Formatted& formatted) {
    file_.write(as_tuple(section.group->ranks), communication::step_key(section.step),
                formatted.members);
    if (formatted.left_out.count == 0) return;
    context_.report(unknown_link_end, {.file = output_path(file_name)}, formatted.left_out.first,
                    formatted.left_out.count);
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
