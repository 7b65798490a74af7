#include "stages/cluster/output.hpp"
#include "stages/cluster/register.hpp"
#include "stages/cluster/transposition.hpp"
#include "stages/communication/fields.hpp"
#include "stages/communication/names.hpp"
#include "stages/communication/nested_file.hpp"
#include "stages/communication/ordered_map.hpp"
#include "tracemill/json_writer.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::cluster {
namespace {

using communication::NestedFile;

/// The ranks' records of each operator, by its name.
using Operators = communication::OrderedMap<Symbol, std::vector<Extent>>;
using RowList = std::vector<const Operators::Entry*>;

std::string format_rows(const RowList& rows, std::size_t bytes, std::string_view hash,
                        const Source& scratch) {
  std::vector<Extent> extents;
  for (const auto* row : rows)
    extents.insert(extents.end(), row->second.begin(), row->second.end());
  const Gathered records(scratch, extents);

  constexpr std::size_t room_for_keys = 96;
  std::string out;
  out.reserve(bytes + extents.size() * room_for_keys);
  JsonWriter json(out);
  std::size_t next = 0;
  for (const auto* row : rows) {
    json.key(communication::join_key(row->first.view(), hash)).begin_object();
    for (const Extent& extent : row->second) {
      json.key(std::to_string(extent.rank)).raw(records[next++]);
    }
    json.end_object();
  }
  return out;
}

class OperatorWriter {
 public:
  explicit OperatorWriter(Context& context)
      : context_(context),
        is_cluster_(is_cluster(context)),
        file_(context, output_path("cluster_communication.json"), NestedFile::IfEmpty::omit),
        spool_(context, "communication operators"),
        intern_(context.symbols()) {}

  void take_groups(const Batch<GroupMember>& members) { sections_.add(members); }

  void take(const Batch<OperatorBlock>& blocks) {
    if (!is_cluster_) return;
    const int rank = blocks.origin()->rank;
    for (const OperatorBlock& block : blocks) {
      Operators& operators = sections_.at(block.group, block.step, rank);
      const std::uint64_t offset = spool_.add(block.items);
      for (Unpacker in(block.items); !in.done();) {
        const PackedOperator op = PackedOperator::unpack(in);
        operators[intern_(op.name)].push_back({offset + (op.json.data() - block.items.data()),
                                               static_cast<std::uint32_t>(op.json.size()), rank});
      }
    }
  }

  Routine finish() {
    spool_.flush();
    const std::vector<const Section*> sections = sections_.in_order();
    for (const Section* section : sections) {
      Routine writing = write(*section);
      co_yield writing;
    }
    co_yield Pause::until_settled;
    file_.finish();
  }

 private:
  using Section = Sections<Operators>::Section;

  static RowList with_total_last(const Operators& operators) {
    RowList rows;
    for (const auto& row : operators) rows.push_back(&row);
    std::ranges::stable_partition(
        rows, [](const auto* row) { return row->first != communication::field::total; });
    return rows;
  }

  Routine write(const Section& section) {
    const RowList rows = with_total_last(section.content);
    const std::string tuple = as_tuple(section.group->ranks);
    for (auto next = rows.begin(); next != rows.end();) {
      const auto first = next;
      std::size_t bytes = 0;
      for (; next != rows.end() && bytes < context_.piece_size(); ++next) {
        for (const Extent& extent : (*next)->second) bytes += extent.size;
      }
      file_.add(tuple, communication::step_key(section.step),
                [this, &section, bytes, piece = RowList(first, next)] {
                  return format_rows(piece, bytes, section.hash, spool_.source());
                });
      co_yield Pause::until_room;
    }
  }

  Context& context_;
  bool is_cluster_;
  NestedFile file_;
  Spool spool_;
  Interner intern_;
  Sections<Operators> sections_;
};

}  // namespace

void register_operator_writer(Registry& registry) {
  registry
      .add<OperatorWriter>("cluster_communication_writer", Scope::job,
                           "Writes cluster_communication.json: every rank's record of each "
                           "operator, by group and step.")
      .input("groups", &OperatorWriter::take_groups, "from communication_groups", Need::optional)
      .input("operators", &OperatorWriter::take, "from cluster_operator_packer");
}

}  // namespace tracemill::cluster
