#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "stages/cluster/packing.hpp"
#include "stages/cluster/register.hpp"
#include "stages/cluster/sections.hpp"
#include "stages/communication/names.hpp"
#include "stages/communication/nested_file.hpp"
#include "stages/communication/record_json.hpp"
#include "stages/communication/stored.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::cluster {
namespace {

using communication::NestedFile;

/// An operator's name, and where each rank's record of it lies.
using OperatorRow = std::pair<std::string, std::vector<Extent>>;

/// Memory holds these for one section at a time, since a job has too many records. The total comes
/// last.
std::vector<OperatorRow> rows_of(const Section& section, const Spool& spool) {
  std::vector<OperatorRow> rows;
  absl::flat_hash_map<std::string, std::size_t> row_by_name;
  std::size_t row = 0;
  std::string items;
  for (const Extent& block : section.content) {
    items.resize(block.size);
    spool.read(block.offset, items);
    OperatorPacking::unpack(items, [&](std::string_view name, std::string_view record) {
      // Ranks mostly list the same operators in the same order.
      if (++row >= rows.size() || rows[row].first != name) {
        row = row_by_name.try_emplace(std::string(name), rows.size()).first->second;
      }
      if (row == rows.size()) rows.emplace_back().first = name;
      rows[row].second.push_back({block.offset + (record.data() - items.data()),
                                  static_cast<std::uint32_t>(record.size()), block.rank});
    });
  }
  std::ranges::stable_partition(
      rows, [](const OperatorRow& row) { return row.first != communication::field::total; });
  return rows;
}

std::string format_rows(std::span<const OperatorRow> rows, std::string_view hash,
                        const Spool& spool) {
  std::vector<Extent> extents;
  for (const auto& [name, places] : rows)
    extents.insert(extents.end(), places.begin(), places.end());
  std::string room;
  const std::vector<std::string_view> records = gather(spool, extents, room);
  auto next = records.begin();

  SymbolPool symbols;  // not the job's, which would keep every packet size
  Interner intern(symbols);
  stored::Operator record;
  CommunicationOperator op;
  return appended(extents.size() * communication::usual_record_size, [&](Appender& out) {
    for (const auto& [name, places] : rows) {
      if (out.size() > 0) out.raw(',');
      out.json_string(communication::join_key(name, hash)).raw(':');
      for (const Extent& place : places) {
        out.raw(&place == places.data() ? '{' : ',').raw('"').integer(place.rank).raw("\":");
        communication::parse_stored(*next++, record);
        out.raw(record.json());
        if (!record.json().empty()) continue;
        communication::load_figures(record, intern, op);
        communication::append_record(out, op);
      }
      out.raw('}');
    }
  });
}

class OperatorWriter {
 public:
  explicit OperatorWriter(Context& context)
      : context_(context),
        is_cluster_(is_cluster(context)),
        file_(context, output_path("cluster_communication.json"), NestedFile::IfEmpty::omit),
        spool_(context, "communication operators") {}

  void take_groups(const Batch<GroupMember>& members) { sections_.add(members); }

  void take(const Batch<OperatorBlock>& blocks) {
    if (is_cluster_) sections_.spool(blocks, spool_);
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
  Routine write(const Section& section) {
    const auto rows = std::make_shared<const std::vector<OperatorRow>>(rows_of(section, spool_));
    const std::string tuple = as_tuple(section.group->ranks);
    for (auto next = rows->begin(); next != rows->end();) {
      const auto first = next;
      std::size_t bytes = 0;
      for (; next != rows->end() && bytes < context_.piece_size(); ++next) {
        bytes += next->second.size() * communication::usual_record_size;
      }
      file_.add(tuple, communication::step_key(section.step),
                [this, &section, rows, piece = std::span(first, next)] {
                  return format_rows(piece, section.hash, spool_);
                });
      co_yield Pause::until_room;
    }
  }

  Context& context_;
  bool is_cluster_;
  NestedFile file_;
  Spool spool_;
  Sections sections_;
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
