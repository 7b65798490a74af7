// What HCCL reports of a rank's communication: its operators, and their traffic on each link.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "tracemill/capture.hpp"
#include "tracemill/record.hpp"

namespace tracemill {

/// The step of a record whose source does not state one. The stages communication_steps and
/// link_steps replace it.
constexpr std::int64_t unknown_step = -1;

/// The transport of a link that msprof has no name for. The files have null.
constexpr std::string_view unnamed_transport = "unnamed";

/// A line of an operator's "Communication Bandwidth Info": all that one transport carried or,
/// following it, an entry of that transport's size distribution.
struct Traffic {
  Symbol transport;    // HCCS, RDMA, ...
  Symbol packet_size;  // in MB, as written; empty for the transport as a whole
  double amount = 0;   // MB for the transport as a whole, else a number of packets
  double transit_ms = 0;

  /// A remark is a line without amounts that keeps a member of the record which the fields do not
  /// give: an unknown one, or a ratio that does not follow from them. `packet_size` is the member,
  /// as JSON, and `transport` the key of the object that has it, if any. msprof causes none.
  bool is_remark() const { return packet_size.view().starts_with('"'); }
};

/// One rank's part in one collective or point-to-point operation.
struct CommunicationOperator {
  Symbol name;                 // before the @, such as hcom_allReduce__586_3_1
  Symbol type;                 // allreduce, send, batchsendrecv, ...
  Symbol group;                // the group's hash, as it follows the @
  std::int64_t sequence = -1;  // its number within the group; -1 if the name has none
  /// As in communication.json, so 0 throughout a capture that is not split by step.
  std::int64_t step = 0;
  bool point_to_point = false;
  bool selected = true;  // false if the option `steps` leaves it out of the written files

  Nanoseconds start = 0;
  Nanoseconds duration = 0;  // elapse_ms, rounded

  // As reported. They are finer than a nanosecond, which shows in their sums.
  double elapse_ms = 0;
  double transit_ms = 0;
  double wait_ms = 0;
  double synchronization_ms = 0;
  double idle_ms = 0;

  double size_mb = 0;  // carried by its busiest transport; an MB is 10^6 bytes
  std::vector<Traffic> traffic;
  Span text;  // the JSON object that it was read from, if any; the writers go by the fields

  /// For readers: an operator in `unknown_step`, with all that its name says.
  static CommunicationOperator named(std::string_view name, std::string_view group,
                                     Interner& intern);
  /// For readers: sets `duration` and `size_mb` from `elapse_ms` and `traffic`.
  void derive_totals();

  static RecordType describe();
};

/// What a LinkTransfer stands for: one operator, or a choice among, or the sum of, the operators
/// of one type. To add up traffic, take `single` and `total` records and skip the others.
enum class Pick : std::uint8_t { single, top1, middle, bottom1, bottom2, bottom3, total };

std::string_view to_string(Pick pick);

/// Traffic on one link, as one rank reports it. An export has a `single` record for each operator
/// and link; an analysed capture has only the picks and totals.
struct LinkTransfer {
  Symbol name;   // of the operator, before the @; empty in a total
  Symbol type;   // allreduce, send, ...; the frameworks write "reduce" for reducescatter too
  Symbol group;  // the group's hash
  std::int64_t step = 0;
  Pick pick = Pick::single;
  bool point_to_point = false;
  bool selected = true;  // false if the option `steps` leaves it out of the written files

  // Numbers within the group. A link from k to k shows that the reporting rank is number k.
  std::uint32_t source = 0;
  std::uint32_t target = 0;

  Symbol transport;  // LOCAL, HCCS, RDMA, ...
  double size_mb = 0;
  double transit_ms = 0;
  double bandwidth_gb_s = 0;

  /// For readers: a record in `unknown_step` for a matrix's row, which is called after an operator
  /// or a pick, such as allreduce-top1.
  static LinkTransfer in_row(std::string_view row, std::string_view group, Interner& intern);

  static RecordType describe();
};

}  // namespace tracemill
