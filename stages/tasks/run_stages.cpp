// The records of communication.json and communication_matrix.json, from operators' tasks.

#include <algorithm>
#include <string_view>
#include <vector>

#include "stages/communication/record_json.hpp"
#include "stages/tasks/register.hpp"
#include "stages/tasks/traffic.hpp"
#include "stages/tasks/transfers.hpp"
#include "tracemill/ascend/communication.hpp"

namespace tracemill::tasks {
namespace {

double in_ms(Nanoseconds time) {
  return static_cast<double>(time) / 1e6;
}

double in_mb(const Transfer& transfer) {
  return transfer.bytes / 1e6;
}

std::string_view transport_of(const Transfer& transfer) {
  if (transfer.is_rdma()) return "RDMA";
  if (transfer.is_on_chip()) return "LOCAL";
  const std::string_view link = transfer.first->link.view();
  if (link == "HCCS_SW") return "HCCS";
  return link == "HCCS" || link == "PCIE" || link == "SIO" ? link : unnamed_transport;
}

/// The plane that the operator's times are taken from.
const Plane& master_of(const CommunicationRun& run, const std::vector<Plane>& planes) {
  const auto task = std::ranges::find_if(run.tasks, &CommunicationTask::is_master);
  const auto plane = task == run.tasks.end()
                         ? std::ranges::find_if(planes, &Plane::has_wait)
                         : std::ranges::find(planes, task->plane, &Plane::number);
  return plane == planes.end() ? planes.front() : *plane;
}

Interval time_of(const CommunicationRun& run, const Plane& master) {
  if (run.time) return *run.time;
  const auto task = std::ranges::find_if(run.tasks, &CommunicationTask::is_master);
  const Nanoseconds start = task == run.tasks.end() ? master.span.start : task->start;
  return {start, start + master.span.length()};
}

std::vector<Traffic> traffic_of(const std::vector<Plane>& planes, Interner& intern) {
  TrafficLines lines(intern);
  for (const Plane& plane : planes) {
    for (const Transfer& transfer : plane.transfers) {
      if (transfer.is_on_chip()) continue;
      const double size = in_mb(transfer);
      const double time = in_ms(transfer.duration);
      std::string_view transport = transport_of(transfer);
      if (transport == unnamed_transport) transport = "SDMA";
      lines.add_whole(transport, size, time);
      lines.add_packets(transport, size, 1, time);
      if (!transfer.is_rdma() && transport != "SDMA") lines.add_whole("SDMA", size, time);
    }
  }
  return lines.take();
}

CommunicationOperator operator_of(const CommunicationRun& run, Interner& intern) {
  const std::vector<Plane> planes = planes_of(run);
  const Plane idle;
  const Plane& master = planes.empty() ? idle : master_of(run, planes);
  const Interval time = time_of(run, master);
  auto op = CommunicationOperator::named(run.name.view(), run.group.view(), intern);
  op.start = time.start;
  op.elapse_ms = in_ms(time.length());
  for (const Transfer& transfer : master.transfers) {
    if (!transfer.is_on_chip()) op.transit_ms += in_ms(transfer.duration);
  }
  op.wait_ms = in_ms(master.wait);
  op.synchronization_ms = in_ms(master.synchronization);
  op.idle_ms = op.elapse_ms - op.transit_ms - op.wait_ms;
  op.traffic = traffic_of(planes, intern);
  op.derive_totals();
  return op;
}

void add_links(const CommunicationRun& run, Interner& intern, std::vector<LinkTransfer>& links) {
  const auto first = std::ssize(links);
  const LinkTransfer blank = LinkTransfer::in_row(run.name.view(), run.group.view(), intern);
  // A link is named after its last transfer, and the export takes the planes as they start.
  std::vector<Plane> planes = planes_of(run);
  std::ranges::stable_sort(planes, {}, [](const Plane& plane) { return plane.span.start; });
  for (const Plane& plane : planes) {
    for (const Transfer& transfer : plane.transfers) {
      const CommunicationTask& task = *transfer.first;
      if (!task.source) continue;
      const std::uint32_t source = *task.source;
      const std::uint32_t target = task.target.value_or(source);
      const auto found = std::find_if(links.begin() + first, links.end(), [&](const auto& link) {
        return link.source == source && link.target == target;
      });
      LinkTransfer& link = found == links.end() ? links.emplace_back(blank) : *found;
      link.source = source;
      link.target = target;
      link.transport = intern(transport_of(transfer));
      link.size_mb += in_mb(transfer);
      link.transit_ms += in_ms(transfer.duration);
      link.bandwidth_gb_s = communication::quotient(link.size_mb, link.transit_ms);
    }
  }
}

class RunAnalysis {
 public:
  explicit RunAnalysis(Context& context) : symbols_(context.symbols()) {}

  Batch<CommunicationOperator> operators(const Batch<CommunicationRun>& runs) const {
    Interner intern(symbols_);
    std::vector<CommunicationOperator> operators;
    operators.reserve(runs.size());
    for (const CommunicationRun& run : runs) {
      if (run.time || !run.tasks.empty()) operators.push_back(operator_of(run, intern));
    }
    return operators;
  }

  Batch<LinkTransfer> links(const Batch<CommunicationRun>& runs) const {
    Interner intern(symbols_);
    std::vector<LinkTransfer> links;
    for (const CommunicationRun& run : runs) add_links(run, intern, links);
    return links;
  }

 private:
  SymbolPool& symbols_;
};

}  // namespace

void register_run_stages(Registry& registry) {
  registry
      .add<RunAnalysis>("run_operators", Scope::batch,
                        "Works out each communication operator's times and traffic from its tasks.")
      .map("runs", &RunAnalysis::operators, "the operators with their tasks")
      .output<CommunicationOperator>("the operators, in step -1");
  registry
      .add<RunAnalysis>("run_links", Scope::batch,
                        "Sums each communication operator's transfers by link.")
      .map("runs", &RunAnalysis::links, "the operators with their tasks")
      .output<LinkTransfer>("a record for each operator and link, in step -1");
}

}  // namespace tracemill::tasks
