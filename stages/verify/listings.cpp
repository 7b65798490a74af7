#include "stages/verify/listings.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include "stages/communication/names.hpp"
#include "stages/formats/csv_standard.hpp"
#include "stages/formats/json_text.hpp"
#include "stages/kernels/op_summary_columns.hpp"
#include "tracemill/ascend/intervals.hpp"
#include "tracemill/text.hpp"

namespace tracemill::verify {
namespace {

Fields::value_type time_field(std::string name, Nanoseconds time) {
  std::string text;
  append_microseconds(text, time);
  return {std::move(name), std::move(text)};
}

Fields::value_type real_field(std::string name, double number) {
  return {std::move(name), fmt::format("{:.6f}", number)};
}

Fields cells_by_column(std::string_view header, std::string_view row) {
  std::vector<std::string_view> names;
  std::vector<std::string_view> cells;
  csv::split_cells(header, names);
  csv::split_cells(row, cells);
  Fields fields;
  std::string buffer;
  for (std::size_t column = 0; column < std::min(names.size(), cells.size()); ++column) {
    if (names[column] == device_id_column) continue;
    fields.emplace_back(names[column], csv::cell_text(cells[column], buffer));
  }
  return fields;
}

/// A wait is counted from the row before, so it depends on the order of rows that start together.
bool has_certain_wait(std::span<const Kernel> kernels, std::size_t index) {
  const std::size_t first = index - std::min<std::size_t>(index, 2);
  const auto near = kernels.subspan(first, std::min(index + 2, kernels.size()) - first);
  return std::ranges::adjacent_find(near, {}, &Kernel::start) == near.end();
}

Fields kernel_fields(std::span<const Kernel> kernels, std::size_t index, SpanReader& read) {
  const Kernel& kernel = kernels[index];
  Fields fields = cells_by_column(kernel.header.view(), read(kernel.row));
  std::erase_if(fields, [](const auto& field) {
    return field.first == op_summary::start.name || field.first == op_summary::wait.name;
  });
  // As recent exporters spell them.
  for (auto& [name, value] : fields) {
    if (name.ends_with("Block Dim")) name.replace(name.size() - 3, 3, "Num");
    if (name == op_summary::core.name && kernel.is_communication()) value = "COMMUNICATION";
  }
  fields.push_back(time_field(std::string(op_summary::wait.name),
                              has_certain_wait(kernels, index) ? kernel.wait : 0));
  return fields;
}

/// Names the threads of a timeline, a plane after the group whose thread comes before it.
class Threads {
 public:
  explicit Threads(std::span<const Event> events) {
    std::set<Track> tracks;
    for (const Event& event : events) {
      layers_.learn(event);
      tracks.emplace(event.pid, event.tid);
    }
    std::string group;
    for (const auto& [pid, tid] : tracks) {
      const std::string name(layers_.thread_name(pid, tid));
      if (name.starts_with("Group ")) group = name;
      names_[{pid, tid}] = name.starts_with("Plane ") ? fmt::format("{} of {}", name, group) : name;
    }
  }

  Layer layer_of(const Event& event) const { return layers_.kind(event.pid); }
  const std::string& name_of(const Event& event) const { return names_.at({event.pid, event.tid}); }

 private:
  using Track = std::pair<std::int64_t, std::int64_t>;

  Layers layers_;
  std::map<Track, std::string> names_;
};

Fields slice_fields(const Event& slice, SpanReader& read) {
  Fields fields = {time_field("duration(us)", slice.duration)};
  const std::string args = slice.args(read);
  JsonMembers members(args);
  while (const std::optional<JsonMember> member = members.next()) {
    if (member->key == "connection_id") continue;
    fields.emplace_back(member->key, decode_json_string(member->value));
  }
  return fields;
}

/// Rounding makes and closes gaps of a few nanoseconds.
Intervals without_slivers(Intervals times) {
  constexpr Nanoseconds sliver = 2 * time_slack;
  std::erase_if(times, [](Interval time) { return time.length() <= sliver; });
  for (Interval& time : times) time.end += sliver + 1;
  times = merged(std::move(times));
  for (Interval& time : times) time.end -= sliver + 1;
  return times;
}

Fields operator_fields(const CommunicationOperator& op) {
  Fields fields = {real_field("Elapse Time(ms)", op.elapse_ms),
                   real_field("Transit Time(ms)", op.transit_ms),
                   real_field("Wait Time(ms)", op.wait_ms),
                   real_field("Synchronization Time(ms)", op.synchronization_ms),
                   real_field("Idle Time(ms)", op.idle_ms)};
  for (const Traffic& line : op.traffic) {
    if (line.is_remark()) continue;
    const bool is_whole = line.packet_size.empty();
    std::string name(line.transport.view());
    if (!is_whole) name += fmt::format(" packets of {} MB", line.packet_size.view());
    fields.push_back(real_field(is_whole ? name + " size(MB)" : name, line.amount));
    fields.push_back(real_field(name + " time(ms)", line.transit_ms));
  }
  return fields;
}

}  // namespace

Listing list_kernels(std::span<const Kernel> kernels) {
  Listing listing;
  listing.entries.reserve(kernels.size());
  for (const Kernel& kernel : kernels) listing.entries.push_back({kernel.name, kernel.start});
  listing.fields_of = [kernels, read = SpanReader()](std::size_t index) mutable {
    return kernel_fields(kernels, index, read);
  };
  return listing;
}

Listing list_rows(std::span<const CarriedRows> tables, std::string_view role,
                  std::initializer_list<std::string_view> keys, SymbolPool& symbols) {
  Listing listing;
  std::vector<Fields> rows;
  for (const CarriedRows& table : tables) {
    if (table.role != role) continue;
    for (const std::string_view row : split(table.rows, '\n')) {
      if (row.empty()) continue;
      std::vector<std::string> subject;
      for (const auto& [name, value] : rows.emplace_back(cells_by_column(table.header, row))) {
        if (std::ranges::count(keys, name) > 0) subject.push_back(value);
      }
      listing.entries.push_back({symbols.intern(join(subject, " "))});
    }
  }
  listing.fields_of = [rows = std::move(rows)](std::size_t index) { return rows[index]; };
  return listing;
}

Listing list_slices(std::span<const Event> events, Layer layer, SymbolPool& symbols) {
  const Threads threads(events);
  Interner intern(symbols);
  Listing listing;
  std::vector<const Event*> slices;
  for (const Event& event : events) {
    if (event.phase != phase::slice || threads.layer_of(event) != layer) continue;
    slices.push_back(&event);
    listing.entries.push_back(
        {intern(fmt::format("{} on {}", event.name.view(), threads.name_of(event))), event.start});
  }
  listing.fields_of = [slices = std::move(slices), read = SpanReader()](std::size_t index) mutable {
    return slice_fields(*slices[index], read);
  };
  return listing;
}

Listing list_overlap(std::span<const Event> events) {
  const Threads threads(events);
  std::map<Symbol, Intervals> by_name;
  for (const Event& event : events) {
    if (event.phase != phase::slice || threads.layer_of(event) != Layer::overlap) continue;
    by_name[event.name].push_back({event.start, event.end()});
  }
  Listing listing;
  std::vector<Nanoseconds> lengths;
  for (auto& [name, times] : by_name) {
    for (const Interval time : without_slivers(std::move(times))) {
      listing.entries.push_back({name, time.start});
      lengths.push_back(time.length());
    }
  }
  listing.fields_of = [lengths = std::move(lengths)](std::size_t index) {
    return Fields{time_field("duration(us)", lengths[index])};
  };
  return listing;
}

Listing list_flows(std::span<const Event> events, SymbolPool& symbols) {
  const auto is_end = [](const Event& event, char end) {
    return event.phase == end && event.category == "HostToDevice";
  };
  absl::flat_hash_map<std::uint64_t, const Event*> starts;
  for (const Event& event : events) {
    if (is_end(event, phase::flow_start)) starts.try_emplace(event.flow_id, &event);
  }
  const Threads threads(events);
  Interner intern(symbols);
  Listing listing;
  std::vector<Nanoseconds> delays;
  for (const Event& event : events) {
    const auto start = is_end(event, phase::flow_end) ? starts.find(event.flow_id) : starts.end();
    if (start == starts.end()) continue;
    const std::string subject =
        fmt::format("{} to {}", threads.name_of(*start->second), threads.name_of(event));
    listing.entries.push_back({intern(subject), event.start});
    delays.push_back(event.start - start->second->start);
  }
  listing.fields_of = [delays = std::move(delays)](std::size_t index) {
    return Fields{time_field("time since launch(us)", delays[index])};
  };
  return listing;
}

Listing list_operators(std::span<const CommunicationOperator> operators, SymbolPool& symbols) {
  // The file's starts have been through a double.
  Listing listing{.start_slack = 300};
  listing.entries.reserve(operators.size());
  for (const CommunicationOperator& op : operators) {
    listing.entries.push_back(
        {symbols.intern(communication::join_key(op.name.view(), op.group.view())), op.start});
  }
  listing.fields_of = [operators](std::size_t index) { return operator_fields(operators[index]); };
  return listing;
}

Listing list_links(std::span<const LinkTransfer> links, SymbolPool& symbols) {
  Listing listing;
  listing.entries.reserve(links.size());
  for (const LinkTransfer& link : links) {
    listing.entries.push_back({symbols.intern(
        fmt::format("{}-{} of {}", link.source, link.target,
                    communication::join_key(link.name.view(), link.group.view())))});
  }
  listing.fields_of = [links](std::size_t index) {
    const LinkTransfer& link = links[index];
    return Fields{{"Transport Type", std::string(link.transport.view())},
                  real_field("Transit Size(MB)", link.size_mb),
                  real_field("Transit Time(ms)", link.transit_ms),
                  real_field("Bandwidth(GB/s)", link.bandwidth_gb_s)};
  };
  return listing;
}

}  // namespace tracemill::verify
