// The tables of analysis.db and communication_analyzer.db.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "stages/communication/names.hpp"
#include "stages/database/register.hpp"
#include "stages/database/tables.hpp"
#include "stages/tasks/traffic.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/communication.hpp"
#include "tracemill/ascend/events.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::database {
namespace {

constexpr double ns_per_us = 1e3;
constexpr double ns_per_ms = 1e6;

double length_in(Cell cell, double unit) {
  const double length = cell.real();
  if (std::abs(length * unit) >= static_cast<double>(longest_duration)) {
    cell.reject("is over a week");
  }
  return length;
}

double milliseconds_in(Cell cell) {
  return length_in(cell, ns_per_ms);
}

/// Of a cell in microseconds.
Nanoseconds gap_in(Cell cell) {
  return std::llround(length_in(cell, ns_per_us) * ns_per_us);
}

Nanoseconds duration_in(Cell cell) {
  if (cell.real() < 0) cell.reject("is negative");
  return gap_in(cell);
}

/// In nanoseconds, the product would lose the fraction.
Nanoseconds timestamp_in(Cell cell) {
  constexpr double latest_us = 4e15;
  const double time = cell.real();
  if (time < 0 || time > latest_us) cell.reject("is not a time");
  const double whole = std::floor(time);
  return static_cast<Nanoseconds>(whole) * 1000 + std::llround((time - whole) * ns_per_us);
}

double amount_in(Cell cell) {
  constexpr double limit = 1e15;
  const double amount = cell.real();
  if (amount < 0 || amount > limit) cell.reject("is not an amount");
  return amount;
}

/// "step13". torch_npu writes a bare "step" for records that it could not place.
std::int64_t step_in(Cell cell) {
  constexpr std::string_view prefix = "step";
  std::string_view text = cell.text();
  if (text.starts_with(prefix)) text.remove_prefix(prefix.size());
  if (text.empty()) return unknown_step;
  const std::int64_t step = parse_integer(text).value_or(-1);
  if (step < 0) cell.reject("is not a step");
  return step;
}

bool is_total(Cell name) {
  return name.text().starts_with(communication::field::total);
}

class StepTimeReader {
 public:
  explicit StepTimeReader(Context& context) : context_(context) {}

  void finish() {
    Tables tables(context_, role::analysis_database);
    const bool is_numbered = !tables.contents().steps.empty();
    std::vector<StepTime> times;
    tables.scan("StepTraceTime",
                {"deviceId?", "step", "computing", "communication_not_overlapped", "overlapped",
                 "communication", "free", "stage", "bubble",
                 "communication_not_overlapped_and_exclude_receive", "preparing?"},
                [&](Cell device, Cell step, Cell computing, Cell exposed, Cell overlapped,
                    Cell communicating, Cell free, Cell stage, Cell bubble, Cell excluding,
                    Cell preparing) {
                  if (!tables.is_own(device)) return;
                  const std::int64_t number = step_in(step);
                  if (number == unknown_step && is_numbered) {
                    throw BadRow("step is empty among numbered steps");
                  }
                  times.push_back(
                      {std::max<std::int64_t>(number, 0), duration_in(computing),
                       duration_in(exposed), gap_in(overlapped), duration_in(communicating),
                       duration_in(free), gap_in(stage), duration_in(bubble), gap_in(excluding),
                       preparing.real_or_none() ? std::optional(gap_in(preparing)) : std::nullopt});
                });
    std::ranges::stable_sort(times, {}, &StepTime::step);
    context_.emit(std::move(times));
  }

 private:
  Context& context_;
};

class OperatorReader {
 public:
  explicit OperatorReader(Context& context)
      : context_(context), tables_(context, role::analysis_database), intern_(context.symbols()) {}

  void finish() {
    read_times();
    read_traffic();
    Emitter<CommunicationOperator> emitter(context_);
    for (auto& [operation, traffic] : operators_) {
      operation.traffic = traffic.take();
      operation.derive_totals();
      emitter.add(std::move(operation));
    }
    emitter.flush();
  }

 private:
  void read_times() {
    tables_.scan("CommAnalyzerTime",
                 {"hccl_op_name", "group_name", "step?", "type?", "deviceId?", "start_timestamp",
                  "elapse_time", "transit_time", "wait_time", "synchronization_time", "idle_time"},
                 [&](Cell name, Cell group, Cell step, Cell type, Cell device, Cell start,
                     Cell elapse, Cell transit, Cell wait, Cell synchronization, Cell idle) {
                   if (is_total(name) || !tables_.is_own(device)) return;
                   auto op = CommunicationOperator::named(tables_.text(name).view(),
                                                          tables_.text(group).view(), intern_);
                   op.step = step_in(step);
                   op.point_to_point |= type.text() == communication::class_key(true);
                   op.start = timestamp_in(start);
                   op.elapse_ms = milliseconds_in(elapse);
                   if (op.elapse_ms < 0) elapse.reject("is negative");
                   op.transit_ms = milliseconds_in(transit);
                   op.wait_ms = milliseconds_in(wait);
                   op.synchronization_ms = milliseconds_in(synchronization);
                   op.idle_ms = milliseconds_in(idle);
                   places_.try_emplace({op.name, op.group, op.step}, operators_.size());
                   operators_.emplace_back(std::move(op), tasks::TrafficLines(intern_));
                 });
  }

  void read_traffic() {
    tables_.scan(
        "CommAnalyzerBandwidth",
        {"hccl_op_name", "group_name", "step?", "deviceId?", "transport_type", "transit_size",
         "transit_time", "package_size", "count", "total_duration"},
        [&](Cell name, Cell group, Cell step, Cell device, Cell transport_cell, Cell size,
            Cell time, Cell packet_size, Cell count, Cell packet_time) {
          if (is_total(name) || !tables_.is_own(device)) return;
          const auto place = places_.find({tables_.text(name), tables_.text(group), step_in(step)});
          if (place == places_.end()) name.reject("is not in CommAnalyzerTime");
          tasks::TrafficLines& traffic = operators_[place->second].second;
          const std::string_view transport =
              transport_cell.is_null() ? unnamed_transport : tables_.text(transport_cell).view();
          // Every row of a transport repeats its whole.
          traffic.set_whole(transport, amount_in(size), milliseconds_in(time));
          if (count.real_or_none().value_or(0) <= 0) return;
          traffic.add_packets(transport, amount_in(packet_size), amount_in(count),
                              milliseconds_in(packet_time));
        });
  }

  Context& context_;
  Tables tables_;
  Interner intern_;
  std::vector<std::pair<CommunicationOperator, tasks::TrafficLines>> operators_;
  absl::flat_hash_map<std::tuple<Symbol, Symbol, std::int64_t>, std::size_t> places_;
};

class LinkReader {
 public:
  explicit LinkReader(Context& context) : context_(context) {}

  void finish() {
    Tables tables(context_, role::analysis_database);
    Interner intern(context_.symbols());
    Emitter<LinkTransfer> links(context_);
    const auto take = [&](Cell row, Cell group, Cell step, Cell type, Cell device, Cell source,
                          Cell target, Cell transport, Cell size, Cell time, Cell bandwidth,
                          Cell picked) {
      if (is_total(row) || !tables.is_own(device)) return;
      auto link = LinkTransfer::in_row(tables.text(row).view(), tables.text(group).view(), intern);
      if (link.pick != Pick::single) link.name = tables.text(picked);
      link.step = step_in(step);
      link.point_to_point |= type.text() == communication::class_key(true);
      link.source = id_in(source);
      if (link.source == no_id) source.reject("is not a rank");
      link.target = id_in(target) == no_id ? link.source : id_in(target);
      link.transport =
          transport.text().empty() ? intern(unnamed_transport) : tables.text(transport);
      link.size_mb = amount_in(size);
      link.transit_ms = milliseconds_in(time);
      link.bandwidth_gb_s = bandwidth.real();
      links.add(link);
    };
    tables.scan(
        "CommAnalyzerMatrix",
        {"hccl_op_name", "group_name", "step?", "type?", "deviceId?", "src_rank", "dst_rank",
         "transport_type", "transit_size", "transit_time", "bandwidth", "op_name?"},
        take);
    links.flush();
  }

 private:
  Context& context_;
};

bool has_analysis(const Capture& capture) {
  return has_analysis_file(capture) && (contents_of(capture).has_analysis || !has_main(capture));
}

}  // namespace

void register_analysis_readers(Registry& registry) {
  registry
      .add<StepTimeReader>("database_step_time_reader", Scope::capture,
                           "Reads the breakdown of each step from analysis.db.")
      .output<StepTime>("the steps by rising number; without numbers, the one step 0")
      .only_if(has_analysis_file);
  registry
      .add<OperatorReader>("database_operator_reader", Scope::capture,
                           "Reads the communication operators of analysis.db or "
                           "communication_analyzer.db.")
      .output<CommunicationOperator>("the operators, in step -1 unless the table numbers it")
      .only_if(has_analysis);
  registry
      .add<LinkReader>("database_link_reader", Scope::capture,
                       "Reads the link records of analysis.db or communication_analyzer.db.")
      .output<LinkTransfer>("torch_npu's picks and totals, or a record for each operator and link")
      .only_if(has_analysis);
}

}  // namespace tracemill::database
