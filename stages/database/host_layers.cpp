#include "stages/database/host_layers.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

#include <fmt/core.h>

namespace tracemill::database {
namespace {

// Of ENUM_API_TYPE, whose names vary between releases.
constexpr std::int64_t node_level = 10000;
constexpr std::int64_t operator_type = 50001;
constexpr std::int64_t queue_type = 50002;
constexpr std::int64_t trace_type = 50003;

std::string_view level_prefix(std::int64_t level) {
  switch (level) {
    case 20000:
      return "AscendCL@";
    case 15000:
      return "Model@";
    case node_level:
      return "Node@";
    case 5500:
      return "Communication@";
    case 5000:
      return "Runtime@";
    default:
      return "";
  }
}

std::uint32_t process_of(std::int64_t thread) {
  return static_cast<std::uint32_t>(static_cast<std::uint64_t>(thread) >> 32);
}

std::int64_t tid_of(std::int64_t thread) {
  return static_cast<std::uint32_t>(thread);
}

}  // namespace

HostLayers::HostLayers(Tables& tables, SymbolPool& symbols, Introductions& introductions)
    : categories_{{Kind::operation, symbols.intern("cpu_op")},
                  {Kind::mark, symbols.intern("cpu_op")},
                  {Kind::frame, symbols.intern("python_function")},
                  {Kind::enqueue, symbols.intern("enqueue")},
                  {Kind::dequeue, symbols.intern("dequeue")},
                  {Kind::collection, symbols.intern("GC")}} {
  read_cann(tables, symbols);
  read_python(tables);
  read_others(tables, symbols);
  for (const Call& call : calls_) {
    const std::int64_t tid = tid_of(call.thread);
    introductions.add(layer_of(call), tid, [tid] { return fmt::format("Thread {}", tid); });
  }
}

void HostLayers::read_cann(Tables& tables, SymbolPool& symbols) {
  absl::flat_hash_map<std::pair<std::int64_t, Symbol>, Symbol> full_names;
  tables.scan("CANN_API", {"startNs", "endNs", "type", "globalTid", "connectionId", "name"},
              [&](Cell start, Cell end, Cell type, Cell thread, Cell connection, Cell name_id) {
                const std::int64_t level = type.integer();
                const Symbol name = tables.string(name_id);
                const auto [full, is_new] = full_names.try_emplace({level, name});
                if (is_new) {
                  full->second =
                      symbols.intern(std::string(level_prefix(level)).append(name.view()));
                }
                const bool is_event = name == "aclrtRecordEvent" || name == "aclrtStreamWaitEvent";
                calls_.push_back(
                    {interval_in(start, end), full->second, thread.integer(), connection.integer(),
                     is_event || level == node_level ? Kind::cann_launch : Kind::cann});
                if (is_event) event_calls_.insert(calls_.back().link);
              });
}

void HostLayers::read_python(Tables& tables) {
  using Connections = std::pair<std::int64_t, std::int64_t>;
  std::vector<Connections> connections;
  tables.scan("CONNECTION_IDS", {"id", "connectionId"}, [&](Cell id, Cell connection) {
    connections.emplace_back(id.integer(), connection.integer());
  });
  std::ranges::sort(connections);
  connections.erase(std::unique(connections.begin(), connections.end()), connections.end());

  std::vector<Tie> ties;
  const auto take = [&](Cell start, Cell end, Cell thread, Cell connection_id, Cell name,
                        Cell type_id, Cell sequence, Cell input_types, Cell input_shapes) {
    Call call{interval_in(start, end), tables.string(name), thread.integer(), -1, Kind::mark};
    const std::optional<std::int64_t> id = connection_id.integer_or_none();
    const bool enqueues = call.name.view().starts_with("Enqueue");
    const bool is_queued = enqueues || call.name.view().starts_with("Dequeue");
    const auto type = type_id.integer_or_none().value_or(is_queued ? queue_type : operator_type);
    if (type == trace_type) call.kind = Kind::frame;
    if (type == queue_type) call.kind = enqueues ? Kind::enqueue : Kind::dequeue;
    if (type == operator_type) {
      call.kind = Kind::operation;
      call.link = std::ssize(details_);
      details_.push_back(
          {sequence.integer_or_none(), tables.string(input_types), tables.string(input_shapes)});
    }
    calls_.push_back(call);
    if (!id || (type != queue_type && type != operator_type)) return;
    auto next = std::ranges::lower_bound(connections, *id, {}, &Connections::first);
    for (; next != connections.end() && next->first == *id; ++next) {
      // Each row belongs to one call. Rows that many share would multiply.
      if (ties.size() > calls_.size() + connections.size()) connection_id.reject("is overused");
      ties.push_back({type == queue_type, next->second, call.time.start, calls_.size() - 1});
    }
  };
  tables.scan("PYTORCH_API",
              {"startNs", "endNs", "globalTid", "connectionId?", "name", "type?", "sequenceNumber?",
               "inputDtypes?", "inputShapes?"},
              take);
  join(std::move(ties));
}

/// Two calls that share a connection are a flow. An operator that has one alone shares it with
/// CANN.
void HostLayers::join(std::vector<Tie> ties) {
  std::ranges::sort(ties);
  for (auto first = ties.begin(); first != ties.end();) {
    const auto end = std::find_if(first, ties.end(), [&](const Tie& tie) {
      return tie.is_queued != first->is_queued || tie.connection != first->connection;
    });
    if (end - first == 2) flows_.push_back({first[0].call, first[1].call});
    if (end - first == 1 && !first->is_queued) launches_.emplace(first->connection, first->call);
    first = end;
  }
}

void HostLayers::read_others(Tables& tables, SymbolPool& symbols) {
  tables.scan("MSTX_EVENTS", {"startNs", "endNs?", "globalTid", "message"},
              [&](Cell start, Cell end, Cell thread, Cell message) {
                // A mark has no end, which releases store in various ways.
                const std::int64_t stored_end = end.integer_or_none().value_or(0);
                const bool has_end = stored_end > no_id && stored_end < INT64_MAX;
                calls_.push_back({interval_in(start, has_end ? end : start), tables.string(message),
                                  thread.integer(), -1, Kind::range});
              });
  const Symbol name = symbols.intern("GC");
  tables.scan(
      "GC_RECORD", {"startNs", "endNs", "globalTid"}, [&](Cell start, Cell end, Cell thread) {
        calls_.push_back({interval_in(start, end), name, thread.integer(), -1, Kind::collection});
      });
}

void HostLayers::keep_launches(const absl::flat_hash_set<std::int64_t>& connections) {
  for (Call& call : calls_) {
    if (call.kind == Kind::cann_launch && !connections.contains(call.link)) call.kind = Kind::cann;
  }
}

tasks::ExportLayer HostLayers::layer_of(const Call& call) {
  const std::uint32_t process = process_of(call.thread);
  const auto layer = [process](std::string_view name, std::int64_t sort_index) {
    return tasks::ExportLayer::of(name, sort_index, tasks::host_device, process);
  };
  if (call.kind == Kind::cann || call.kind == Kind::cann_launch) return layer("CANN", 7);
  if (call.kind == Kind::range) return layer("python", 6);
  if (call.kind == Kind::collection) return layer("Python GC", 1);
  return {.name = "Python", .pid = process};
}

Event HostLayers::slice_of(const Call& call) const {
  const auto category = categories_.find(call.kind);
  return {call.time.start,    call.time.length(),
          layer_of(call).pid, tid_of(call.thread),
          call.name,          category == categories_.end() ? Symbol() : category->second};
}

std::optional<Event> HostLayers::launch_of(std::int64_t connection) const {
  const auto launch = launches_.find(connection);
  if (launch == launches_.end()) return std::nullopt;
  return slice_of(calls_[launch->second]);
}

void HostLayers::write(std::size_t index, LayerEvents& events) const {
  if (index >= calls_.size()) {
    const std::size_t id = index - calls_.size();
    const Flow flow = flows_[id];
    const bool is_queue = calls_[flow.from].kind != Kind::operation;
    const std::string_view name = is_queue ? "enqueue_to_dequeue" : "fwdbwd";
    const std::string_view category = is_queue ? "async_task_queue" : "fwdbwd";
    events.add_flow(phase::flow_start, slice_of(calls_[flow.from]), name, category, id);
    events.add_flow(phase::flow_end, slice_of(calls_[flow.to]), name, category, id);
    return;
  }
  const Call& call = calls_[index];
  const Event slice = slice_of(call);
  const bool is_cann = call.kind == Kind::cann || call.kind == Kind::cann_launch;
  if (is_cann) events.arg("connection_id", call.link);
  if (call.kind == Kind::operation) {
    const Details& details = details_[call.link];
    if (details.sequence) events.arg("Sequence number", *details.sequence);
    events.arg("Input type", details.input_types).arg("Input Dims", details.input_shapes);
  }
  events.add_slice(slice);
  if (call.kind == Kind::cann_launch || (is_cann && copies_.contains(call.link))) {
    events.add_device_flow(phase::flow_start, slice, call.link);
  }
}

}  // namespace tracemill::database
