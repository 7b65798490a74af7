#include "stages/builtin.hpp"

#include "stages/advice/register.hpp"
#include "stages/captures/register.hpp"
#include "stages/cluster/register.hpp"
#include "stages/communication/register.hpp"
#include "stages/database/register.hpp"
#include "stages/diagnosis/register.hpp"
#include "stages/digest/register.hpp"
#include "stages/efficiency/register.hpp"
#include "stages/generic/register.hpp"
#include "stages/history/register.hpp"
#include "stages/host/register.hpp"
#include "stages/kernels/register.hpp"
#include "stages/memory/register.hpp"
#include "stages/minddata/register.hpp"
#include "stages/passes/register.hpp"
#include "stages/perfetto/register.hpp"
#include "stages/raw/register.hpp"
#include "stages/report/register.hpp"
#include "stages/tables/register.hpp"
#include "stages/tasks/register.hpp"
#include "stages/timeline/register.hpp"
#include "stages/torch/register.hpp"

namespace tracemill {
namespace {

/// The first release named these writers after MindSpore's classes.
void register_viewer_aliases(Registry& registry) {
  for (const std::string file : {"aicore_detail",
                                 "aicore_type",
                                 "aicpu",
                                 "cluster_communication_matrix",
                                 "cluster_communication",
                                 "cluster_step_trace_time",
                                 "communication_group",
                                 "communication_matrix",
                                 "communication",
                                 "dataset",
                                 "framework",
                                 "kernel_details",
                                 "memory_record",
                                 "minddata_raw",
                                 "minddata_summary",
                                 "operator_details",
                                 "operator_memory",
                                 "output_timeline",
                                 "step_trace_time",
                                 "step_trace",
                                 "trace"}) {
    registry.add_alias(file + "_viewer", file + "_writer");
  }
}

}  // namespace

void register_builtin_stages(Registry& registry) {
  register_captures_stages(registry);
  register_raw_stages(registry);
  register_database_stages(registry);
  register_timeline_stages(registry);
  register_torch_stages(registry);
  register_kernels_stages(registry);
  register_memory_stages(registry);
  register_tables_stages(registry);
  register_minddata_stages(registry);
  register_tasks_stages(registry);
  register_communication_stages(registry);
  register_host_stages(registry);
  register_passes_stages(registry);
  register_digest_stages(registry);
  register_diagnosis_stages(registry);
  register_efficiency_stages(registry);
  register_advice_stages(registry);
  register_cluster_stages(registry);
  register_report_stages(registry);
  register_perfetto_stages(registry);
  register_history_stages(registry);
  register_generic_stages(registry);
  register_viewer_aliases(registry);
}

}  // namespace tracemill
