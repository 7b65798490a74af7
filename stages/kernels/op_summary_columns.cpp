#include "stages/kernels/op_summary_columns.hpp"

#include "tracemill/text.hpp"

namespace tracemill::op_summary {
namespace {

constexpr std::string_view other_columns =
    "Device_id,Model ID,Task ID,Stream ID,OP State,Block Dim,Block Num,cube_fops,vector_fops,"
    "aicore_time(us),aic_total_cycles,aic_mac_time(us),aic_mac_ratio,aic_scalar_time(us),"
    "aic_scalar_ratio,aic_mte1_time(us),aic_mte1_ratio,aic_mte2_time(us),aic_mte2_ratio,"
    "aic_fixpipe_time(us),aic_fixpipe_ratio,aic_icache_miss_rate,aiv_time(us),aiv_total_cycles,"
    "aiv_vec_time(us),aiv_vec_ratio,aiv_scalar_time(us),aiv_scalar_ratio,aiv_mte2_time(us),"
    "aiv_mte2_ratio,aiv_mte3_time(us),aiv_mte3_ratio,aiv_icache_miss_rate,cube_utilization(%)";

}  // namespace

std::vector<CsvColumn> known_columns() {
  std::vector<CsvColumn> columns = {name, type, core, start, duration, wait};
  for (const std::string_view column : level1_columns) columns.push_back({column});
  for (const std::string_view column : split(other_columns, ',')) columns.push_back({column});
  return columns;
}

}  // namespace tracemill::op_summary
