// cluster_analysis.db: the four cluster files as tables.

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <fmt/format.h>

#include "stages/captures/file_name.hpp"
#include "stages/cluster/matrix_rows.hpp"
#include "stages/cluster/register.hpp"
#include "stages/cluster/step_table.hpp"
#include "stages/communication/names.hpp"
#include "stages/communication/record_json.hpp"
#include "stages/communication/stored.hpp"
#include "stages/database/survey.hpp"
#include "stages/formats/new_database.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/steps.hpp"
#include "tracemill/discovery.hpp"

namespace tracemill::cluster {
namespace {

using communication::quotient;
using communication::ratio_to_transit;

/// A table that is being filled.
class NewTable {
 public:
  NewTable(SQLite::Database& database, std::string_view name, std::string_view columns)
      : insert_(database, create(database, name, columns)) {}

  template <class... Cells>
  void add(const Cells&... cells) {
    int parameter = 0;
    (bind(++parameter, cells), ...);
    insert_.exec();
    insert_.reset();
  }

 private:
  /// Returns the statement that adds a row.
  static std::string create(SQLite::Database& database, std::string_view name,
                            std::string_view columns) {
    database.exec(fmt::format("CREATE TABLE {} ({})", name, columns));
    const std::vector<char> marks(std::ranges::count(columns, ',') + 1, '?');
    return fmt::format("INSERT INTO {} VALUES ({})", name, fmt::join(marks, ","));
  }

  template <class Cell>
  void bind(int parameter, const Cell& cell) {
    if constexpr (std::is_same_v<Cell, std::string>) {
      insert_.bindNoCopy(parameter, cell);
    } else if constexpr (std::is_convertible_v<Cell, std::string_view>) {
      insert_.bind(parameter, std::string(cell));
    } else {
      insert_.bind(parameter, cell);
    }
  }
  template <class Cell>
  void bind(int parameter, const std::optional<Cell>& cell) {
    cell ? bind(parameter, *cell) : insert_.bind(parameter);
  }

  SQLite::Statement insert_;
};

double in_microseconds(Nanoseconds time) {
  constexpr Nanoseconds per_microsecond = 1000;
  const Nanoseconds whole = time / per_microsecond;
  return static_cast<double>(whole) + static_cast<double>(time % per_microsecond) / per_microsecond;
}

/// "(0,1)", "(2)"
std::string as_rank_set(const RankSet& ranks) {
  return fmt::format("({})", fmt::join(ranks, ","));
}

/// The tables of operators' times and traffic.
class OperatorTables {
 public:
  struct Key {
    std::string step;
    int rank = 0;
    std::string group;
  };

  explicit OperatorTables(SQLite::Database& database)
      : times_(database, "ClusterCommunicationTime",
               "step TEXT, rank_id INTEGER, hccl_op_name TEXT, group_name TEXT, "
               "start_timestamp REAL, elapsed_time REAL, transit_time REAL, wait_time REAL, "
               "synchronization_time REAL, idle_time REAL, synchronization_time_ratio REAL, "
               "wait_time_ratio REAL"),
        traffic_(database, "ClusterCommunicationBandwidth",
                 "step TEXT, rank_id INTEGER, hccl_op_name TEXT, group_name TEXT, band_type TEXT, "
                 "transit_size REAL, transit_time REAL, bandwidth REAL, large_packet_ratio REAL, "
                 "package_size REAL, count INTEGER, total_duration REAL") {}

  void add(const Key& key, const std::string& name, const CommunicationOperator& op) {
    times_.add(key.step, key.rank, name, key.group, in_microseconds(op.start), op.elapse_ms,
               op.transit_ms, op.wait_ms, op.synchronization_ms, op.idle_ms,
               ratio_to_transit(op.synchronization_ms, op.transit_ms),
               ratio_to_transit(op.wait_ms, op.transit_ms));
    for (auto first = op.traffic.begin(); first != op.traffic.end();) {
      const auto end = std::find_if(first + 1, op.traffic.end(),
                                    [](const Traffic& line) { return line.packet_size.empty(); });
      if (first->packet_size.empty() && first->amount != 0) add_traffic(key, name, {first, end});
      first = end;
    }
  }

 private:
  /// `lines` are a transport's whole, and what follows it.
  void add_traffic(const Key& key, const std::string& name, std::span<const Traffic> lines) {
    const Traffic& whole = lines.front();
    // The text files give a total no such ratio.
    const double large =
        name == communication::field::total ? 0 : communication::large_packet_ratio(lines);
    const auto add_row = [&](const Traffic& packets) {
      traffic_.add(key.step, key.rank, name, key.group, whole.transport.view(), whole.amount,
                   whole.transit_ms, quotient(whole.amount, whole.transit_ms), large,
                   parse_real(packets.packet_size.view()).value_or(0),
                   static_cast<std::int64_t>(std::llround(packets.amount)), packets.transit_ms);
    };
    bool has_packets = false;
    for (const Traffic& line : lines.subspan(1)) {
      if (line.is_remark()) continue;
      add_row(line);
      has_packets = true;
    }
    if (!has_packets) add_row({});
  }

  NewTable times_;
  NewTable traffic_;
};

/// As JSON; empty if the capture declares none. Discovery has reported any damage.
std::string distributed_args_of(const Capture& capture) try {
  constexpr std::size_t most_bytes = std::size_t{8} << 20;
  std::optional<JsonDocument> metadata;
  if (const auto files = capture.files_of(role::profiler_metadata); !files.empty()) {
    metadata.emplace(read_small_text(*files.front(), most_bytes), files.front()->name);
  } else if (database::has_main(capture)) {
    database::Preview main(*capture.files_of(role::database).front(),
                           capture.files_of(role::database_log));
    metadata = database::declared_metadata(main.connection());
  }
  simdjson::dom::object arguments;
  if (!metadata || metadata->root()["distributed_args"].get(arguments) != simdjson::SUCCESS) {
    return {};
  }
  return simdjson::minify(arguments);
} catch (const InputError&) {
  return {};
}

class DatabaseWriter {
 public:
  explicit DatabaseWriter(Context& context)
      : context_(context),
        is_cluster_(is_cluster(context)),
        steps_(context),
        spool_(context, "communication links") {}

  void take_groups(const Batch<GroupMember>& members) {
    groups_.add(members);
    links_.add(members);
  }

  void take_times(const Batch<StepTime>& times) { steps_.add(times); }

  void take_operators(const Batch<OperatorBlock>& blocks) {
    if (!is_cluster_) return;
    writing([&] {
      if (blocks.origin()->rank != rank_) write_totals();
      rank_ = blocks.origin()->rank;
      for (const OperatorBlock& block : blocks) write_operators(block);
    });
  }

  void take_links(const Batch<LinkBlock>& blocks) {
    if (is_cluster_) links_.spool(blocks, spool_);
  }

  void finish() {
    if (!is_cluster_) return;
    writing([&] {
      write_totals();
      write_matrix();
      write_groups();
      write_steps();
      write_base_info();
      database_->exec("COMMIT");
    });
    operators_.reset();
    database_.reset();
  }

 private:
  template <class Write>
  void writing(Write write) try {
    if (!database_) {
      database_.emplace(begin_database(context_.create_file(output_path("cluster_analysis.db"))));
      operators_.emplace(*database_);
    }
    write();
  } catch (const SQLite::Exception& error) {
    throw std::runtime_error(fmt::format("cannot write cluster_analysis.db: {}", error.what()));
  }

  void write_operators(const OperatorBlock& block) {
    const OperatorTables::Key key{communication::step_key(block.step), rank_,
                                  std::string(block.group.view())};
    stored::Operator record;
    CommunicationOperator op;
    OperatorPacking::unpack(block.items, [&](std::string_view name, std::string_view packed) {
      communication::parse_stored(packed, record);
      if (!record.json().empty()) return;  // a total, which is summed again here
      communication::load_figures(record, intern_, op);
      operators_->add(key, std::string(name), op);
      totals_[{key.step, key.group}].add(op);
    });
  }

  void write_totals() {
    const std::string name(communication::field::total);
    for (const auto& [key, total] : totals_) {
      operators_->add({key.first, rank_, key.second}, name, total.as_operator());
    }
    totals_ = {};
  }

  /// The writer of the text file reports the links that are left out.
  void write_matrix() {
    NewTable table(*database_, "ClusterCommunicationMatrix",
                   "step TEXT, hccl_op_name TEXT, group_name TEXT, src_rank INTEGER, "
                   "dst_rank INTEGER, transport_type TEXT, op_name TEXT, transit_size REAL, "
                   "transit_time REAL, bandwidth REAL");
    links_.fill_in_seats();
    for (const Section* section : links_.in_order()) {
      const std::string step = communication::step_key(section->step);
      merge_links(*section, spool_, [&](std::string_view name, const MatrixRow& row) {
        for (const auto& [ends, link] : row) {
          const bool is_named = link->transport != unnamed_transport;
          table.add(step, name, section->hash, ends.first, ends.second,
                    is_named ? std::optional(link->transport) : std::nullopt, link->operator_name,
                    link->size_mb, link->transit_ms, quotient(link->size_mb, link->transit_ms));
        }
      });
    }
  }

  void write_groups() {
    NewTable table(*database_, "CommunicationGroupMapping",
                   "type TEXT, rank_set TEXT, group_name TEXT, group_id TEXT, pg_name TEXT");
    for (const bool point_to_point : {false, true}) {
      for (const auto& [hash, group] : groups_.all()) {
        if ((point_to_point ? group.point_to_point_ranks : group.collective_ranks).empty())
          continue;
        table.add(communication::class_key(point_to_point),
                  as_rank_set(group.members(point_to_point)), hash, group.id, group.name);
      }
    }
  }

  void write_steps() {
    NewTable table(*database_, "ClusterStepTraceTime",
                   "step TEXT, type TEXT, \"index\" TEXT, computing NUMERIC, "
                   "communication_not_overlapped NUMERIC, overlapped NUMERIC, "
                   "communication NUMERIC, free NUMERIC, stage NUMERIC, bubble NUMERIC, "
                   "communication_not_overlapped_and_exclude_receive NUMERIC, preparing NUMERIC, "
                   "dp_index INTEGER, pp_index INTEGER, tp_index INTEGER");
    using Indices = std::array<std::int64_t, 3>;
    const auto add = [&](const StepTime& time, std::string_view type, const std::string& index,
                         const Indices& indices) {
      const auto us = [](Nanoseconds length) { return static_cast<double>(length) / 1000; };
      table.add(std::to_string(time.step), type, index, us(time.computing), us(time.not_overlapped),
                us(time.overlapped), us(time.communication), us(time.free), us(time.stage),
                us(time.bubble), us(time.not_overlapped_excluding_receive),
                time.preparing ? std::optional(us(*time.preparing)) : std::nullopt, indices[0],
                indices[1], indices[2]);
    };
    steps_.choose_steps();
    const std::optional<Layout> layout = declared_layout(context_.job());
    for (const auto& [rank, times] : steps_.by_rank()) {
      const Indices indices = layout ? layout->indices_of(rank) : Indices{};
      for (const StepTime& time : times) add(time, "rank", std::to_string(rank), indices);
    }
    for (const StepTable::Stage& stage : steps_.by_stage(groups_)) {
      for (const StepTime& time : stage.maxima) add(time, "stage", as_tuple(stage.ranks), {});
    }
  }

  void write_base_info() {
    for (const CaptureOutcome& outcome : context_.job().captures()) {
      if (!outcome.in_job || info_of(*outcome.capture).world_size == 0) continue;
      const std::string arguments = distributed_args_of(*outcome.capture);
      if (arguments.empty()) continue;
      NewTable(*database_, "ClusterBaseInfo", "key TEXT, value TEXT")
          .add(std::string_view("distributed_args"), arguments);
      return;
    }
  }

  Context& context_;
  bool is_cluster_;
  Groups groups_;
  StepTable steps_;
  Spool spool_;
  Sections links_;

  std::optional<SQLite::Database> database_;
  std::optional<OperatorTables> operators_;
  Interner intern_{context_.symbols()};
  int rank_ = 0;
  /// That rank's, by step and group.
  communication::OrderedMap<std::pair<std::string, std::string>, communication::OperatorTotal>
      totals_;
};

/// Whether it is read from a database, or has one among its results.
bool brings_a_database(const Capture& capture) {
  return std::ranges::any_of(capture.files, [](const InputFile& file) {
    const std::string_view name = std::string_view(file.name).substr(file.name.rfind('/') + 1);
    return file.role == role::database || file.role == role::analysis_database ||
           (file.name.starts_with(results_folder) &&
            captures::parse_input_name(name).origin == captures::Origin::database);
  });
}

}  // namespace

void register_database_writer(Registry& registry) {
  constexpr Need optional = Need::optional;
  registry
      .add<DatabaseWriter>("cluster_database_writer", Scope::job,
                           "Writes cluster_analysis.db, the cluster files as tables, if a capture "
                           "has a profiler database. MindStudio Insight then needs it.")
      .input("groups", &DatabaseWriter::take_groups, "from communication_groups", optional)
      .input("times", &DatabaseWriter::take_times, "each rank's step times", optional)
      .input("operators", &DatabaseWriter::take_operators, "from cluster_operator_packer", optional)
      .input("links", &DatabaseWriter::take_links, "from cluster_link_packer", optional)
      .option(steps_option())
      .check(check_steps_option)
      .only_if(brings_a_database);
}

}  // namespace tracemill::cluster
