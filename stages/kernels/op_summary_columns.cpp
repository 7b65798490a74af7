#include "stages/kernels/op_summary_columns.hpp"

#include <algorithm>

#include "tracemill/ascend/capture.hpp"
#include "tracemill/text.hpp"

namespace tracemill::op_summary {
namespace {

constexpr std::string_view task_columns =
    "Device_id,Step ID,Model ID,Task ID,Stream ID,OP State,Block Dim,Block Num,cube_fops,"
    "vector_fops";

/// By the profiler's aic_metrics. Add new ones at the end, since stored kernels count on the order.
constexpr std::string_view counters =
    // Always
    "aicore_time(us),aic_total_cycles,aiv_time(us),aiv_total_cycles,"
    // PipeUtilization
    "aic_mac_time(us),aic_mac_ratio,aic_scalar_time(us),aic_scalar_ratio,aic_mte1_time(us),"
    "aic_mte1_ratio,aic_mte2_time(us),aic_mte2_ratio,aic_fixpipe_time(us),aic_fixpipe_ratio,"
    "aic_icache_miss_rate,aiv_vec_time(us),aiv_vec_ratio,aiv_scalar_time(us),aiv_scalar_ratio,"
    "aiv_mte2_time(us),aiv_mte2_ratio,aiv_mte3_time(us),aiv_mte3_ratio,aiv_icache_miss_rate,"
    "cube_utilization(%),"
    // ArithmeticUtilization
    "aic_mac_fp16_ratio,aic_mac_int8_ratio,aic_cube_fops,aiv_vec_fp32_ratio,aiv_vec_fp16_ratio,"
    "aiv_vec_int32_ratio,aiv_vec_misc_ratio,aiv_vector_fops,"
    // Memory
    "aic_l1_read_bw(GB/s),aic_l1_write_bw(GB/s),aic_main_mem_read_bw(GB/s),"
    "aic_main_mem_write_bw(GB/s),aic_l2_read_bw(GB/s),aic_l2_write_bw(GB/s),aiv_ub_read_bw(GB/s),"
    "aiv_ub_write_bw(GB/s),aiv_main_mem_read_bw(GB/s),aiv_main_mem_write_bw(GB/s),"
    "aiv_l2_read_bw(GB/s),aiv_l2_write_bw(GB/s),"
    // MemoryL0
    "aic_l0a_read_bw(GB/s),aic_l0a_write_bw(GB/s),aic_l0b_read_bw(GB/s),aic_l0b_write_bw(GB/s),"
    "aic_l0c_read_bw_cube(GB/s),aic_l0c_write_bw_cube(GB/s),aiv_l0c_read_bw(GB/s),"
    "aiv_l0c_write_bw(GB/s),"
    // MemoryUB
    "aiv_ub_read_bw_vector(GB/s),aiv_ub_write_bw_vector(GB/s),aiv_ub_read_bw_scalar(GB/s),"
    "aiv_ub_write_bw_scalar(GB/s),"
    // ResourceConflictRatio
    "aiv_vec_bankgroup_cflt_ratio,aiv_vec_bank_cflt_ratio,aiv_vec_resc_cflt_ratio,"
    // L2Cache
    "aic_write_cache_hit,aic_write_cache_miss_allocate,aic_r0_read_cache_hit,"
    "aic_r0_read_cache_miss_allocate,aic_r1_read_cache_hit,aic_r1_read_cache_miss_allocate,"
    "aiv_write_cache_hit,aiv_write_cache_miss_allocate,aiv_r0_read_cache_hit,"
    "aiv_r0_read_cache_miss_allocate,aiv_r1_read_cache_hit,aiv_r1_read_cache_miss_allocate,"
    // PipeUtilization on chips with one kind of core
    "total_cycles,vec_time(us),vec_ratio,mac_time(us),mac_ratio,scalar_time(us),scalar_ratio,"
    "mte1_time(us),mte1_ratio,mte2_time(us),mte2_ratio,mte3_time(us),mte3_ratio,icache_miss_rate,"
    "memory_bound";

}  // namespace

const std::vector<CsvColumn>& known_columns() {
  static const std::vector<CsvColumn> all = [] {
    std::vector<CsvColumn> columns = {name, type, core, start, duration, wait};
    for (const std::string_view column : level1_columns) columns.push_back({column});
    for (const std::string_view list : {task_columns, counters}) {
      for (const std::string_view column : split(list, ',')) columns.push_back({column});
    }
    return columns;
  }();
  return all;
}

std::span<const CsvColumn> counter_columns() {
  return std::span(known_columns()).last(std::ranges::count(counters, ',') + 1);
}

std::vector<const InputFile*> files(const Capture& capture) {
  const std::vector<const InputFile*> exported = capture.files_of(role::op_summary);
  return exported.empty() ? capture.files_of(role::kernel_details) : exported;
}

}  // namespace tracemill::op_summary
