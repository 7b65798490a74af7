#include "stages/cluster/packing.hpp"
#include "stages/cluster/register.hpp"
#include "stages/cluster/sections.hpp"
#include "stages/communication/names.hpp"
#include "stages/communication/nested_file.hpp"
#include "stages/communication/ordered_map.hpp"
#include "stages/communication/record_json.hpp"
#include "stages/communication/stored.hpp"
#include "tracemill/json_writer.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::cluster {
namespace {

using communication::NestedFile;

/// The ranks' records of each operator, by its name.
using Operators = communication::OrderedMap<Symbol, std::vector<Extent>>;
using RowList = std::vector<const Operators::Entry*>;

std::string format_rows(const RowList& rows, std::string_view hash, const Spool& spool) {
  std::vector<Extent> extents;
  for (const auto* row : rows) {
    extents.insert(extents.end(), row->second.begin(), row->second.end());
  }
  std::string room;
  const std::vector<std::string_view> records = gather(spool, extents, room);
  auto next = records.begin();

  SymbolPool symbols;  // not the job's, which would keep every packet size
  Interner intern(symbols);
  stored::Operator record;
  CommunicationOperator op;
  std::string out;
  out.reserve(extents.size() * communication::usual_record_size);
  JsonWriter json(out);
  for (const auto* row : rows) {
    json.key(communication::join_key(row->first.view(), hash)).begin_object();
    for (const Extent& extent : row->second) {
      communication::parse_stored(*next++, record);
      json.key(std::to_string(extent.rank)).raw(record.json());
      if (!record.json().empty()) continue;
      communication::load_figures(record, intern, op);
      communication::append_record(out, op);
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
      const stored::OperatorList list = OperatorPacking::unpack(block.items);
      std::uint64_t offset = spool_.add(list.records()).offset;
      for (int index = 0; index < list.names_size(); ++index) {
        operators[intern_(list.names(index))].push_back({offset, list.sizes(index), rank});
        offset += list.sizes(index);
      }
    }
  }

  Routine finish() {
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
        bytes += (*next)->second.size() * communication::usual_record_size;
      }
      file_.add(tuple, communication::step_key(section.step),
                [this, &section, piece = RowList(first, next)] {
                  return format_rows(piece, section.hash, spool_);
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
