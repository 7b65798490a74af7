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
void append_link(Appender& out, const PackedLink& link) {
  out.raw(R"~({"Transport Type":)~");
  link.transport == unnamed_transport ? out.raw("null") : out.json_string(link.transport);
  out.raw(R"~(,"Transit Time(ms)":)~").real(link.transit_ms);
  out.raw(R"~(,"Transit Size(MB)":)~").real(link.size_mb);
  out.raw(R"~(,"Op Name":)~").json_string(link.operator_name);
  out.raw(R"~(,"Bandwidth(GB/s)":)~").real(communication::quotient(link.size_mb, link.transit_ms));
  out.raw('}');
}

struct Formatted {
  std::string members;
  LeftOut left_out;
};

Formatted format_section(const Section& section, const Spool& spool) {
  constexpr std::size_t text_per_packed_byte = 5;
  std::size_t packed_bytes = 0;
  for (const Extent& block : section.content) packed_bytes += block.size;
  Formatted formatted;
  formatted.members = appended(text_per_packed_byte * packed_bytes, [&](Appender& out) {
    formatted.left_out =
        merge_links(section, spool, [&](std::string_view name, const MatrixRow& row) {
          if (out.size() > 0) out.raw(',');
          out.json_string(communication::join_key(name, section.hash)).raw(":{");
          for (const auto& [ends, link] : row) {
            if (out.back() != '{') out.raw(',');
            append_link(out.raw('"').integer(ends.first).raw('-').integer(ends.second).raw("\":"),
                        *link);
          }
          out.raw('}');
        });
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
    if (is_cluster_) sections_.spool(blocks, spool_);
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
    if (formatted.left_out.count == 0) return;
    context_.report(unknown_link_end, {.file = output_path(file_name)}, formatted.left_out.first,
                    formatted.left_out.count);
  }

  Context& context_;
  bool is_cluster_;
  NestedFile file_;
  Spool spool_;
  Sections sections_;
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
