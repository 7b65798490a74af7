#include "tools/synth/writers/writers.hpp"

namespace tracemill::synth {
namespace {

std::string_view version_text(Version version) {
  if (version == Version::v2_5) return "2.5.0";
  return version == Version::v2_6 ? "2.6.0" : "2.7.0";
}

std::string device_info(const Capture& capture) {
  const Options& options = capture.options();
  if (options.chip == nullptr && !options.raw) return "";
  const Chip& chip = capture.chip();
  const std::string cores =
      fmt::format(R"(, "DeviceInfo": [{{"id": {0}, "ai_core_num": {1}, "aiv_num": {2}, )"
                  R"("aic_frequency": "{3}", "aiv_frequency": "{3}")",
                  capture.device(), chip.cube_cores, chip.vector_cores(), chip.megahertz);
  if (!options.raw) return cores + "}]";
  return fmt::format(R"({}, "hwts_frequency": "{}"}}], "version": "1.0", )"
                     R"("platform_version": "5", "drvVersion": 467992)",
                     cores, microsecond / device_tick);
}

constexpr std::string_view sample_settings =
    R"({"prof_level": "level1", "ai_core_profiling_mode": "task-based", )"
    R"("ai_core_metrics": "PipeUtilizationExct", "aiv_metrics": "PipeUtilization", )"
    R"("ai_core_profiling_events": "0x416,0x417,0x9,0x302,0xc,0x303,0x54,0x55", )"
    R"("aiv_profiling_events": "0x8,0xa,0x9,0xb,0xc,0xd,0x54,0x55"})";

}  // namespace

void write_profiler_info(const Capture& capture) {
  const Options& options = capture.options();
  write_file(capture.path(fmt::format("profiler_info_{}.json", capture.rank())),
             fmt::format(R"({{
    "profiler_parameters": {{
        "is_set_schedule": {},
        "profiler_level": "Level1",
        "activities": ["CPU", "NPU"],
        "aic_metrics": "PipeUtilization",
        "profile_memory": true,
        "data_process": true,
        "data_simplification": {},
        "mstx": true
    }},
    "ms_profiler_info": {{"rank_id": "{}", "device_id": "{}"}},
    "cann_profiler_info": {{}},
    "ms_version": "{}",
    "cann_version": "{}",
    "jit_level": "O0"
}})",
                         !options.inference, options.analysed, capture.rank(), capture.device(),
                         version_text(options.version), capture.recent_cann() ? "8.2.0" : "8.0.0"));
}

void write_torch_profiler_info(const Capture& capture) {
  write_file(capture.path(fmt::format("profiler_info_{}.json", capture.rank())),
             fmt::format(R"({{
    "config": {{
        "common_config": {{
            "activities": ["ProfilerActivity.CPU", "ProfilerActivity.NPU"],
            "record_shapes": true,
            "profile_memory": true,
            "with_stack": true
        }},
        "experimental_config": {{"_profiler_level": "Level1", "_data_simplification": false}}
    }},
    "start_info": {{"syscnt_enable": true, "freq": 100, "start_cnt": {}, "start_monotonic": 0}},
    "end_info": {{"collectionTimeEnd": {}, "MonotonicTimeEnd": 0}},
    "rank_id": {}
}})",
                         capture.ticks(0), capture.epoch_time(0), capture.rank()));
}

void write_profiler_metadata(const Capture& capture) {
  const Options& options = capture.options();
  const Layout& layout = capture.job().layout();
  OutputFile file(capture.path("profiler_metadata.json"));
  file.print(R"({{"distributed_args": {{"tensor_model_parallel_size": {}, )"
             R"("pipeline_model_parallel_size": {}, "data_parallel_size": {}, )"
             R"("expert_model_parallel_size": {}, "world_size": {}}}, "parallel_group_info": {{)",
             options.tensor_parallel, options.pipeline_stages, layout.data_parallel(),
             options.expert_parallel, options.ranks);
  constexpr ByRole<std::string_view> names = {"default_group", "dp", "tp", "pp", "pp", "ep", "pp"};
  Separator separator;
  for (std::size_t index = 0; index < role_count; ++index) {
    const auto role = static_cast<Role>(index);
    const bool is_pair = role == Role::previous_stage || role == Role::next_stage;
    if (!layout.has_group(capture.rank(), role) || (is_pair && options.sends != Sends::pairs)) {
      continue;
    }
    const Group& group = layout.group(capture.rank(), role);
    file.print(R"({}"{}": {{"group_name": "{}", "group_rank": {}, "global_ranks": [{}]}})",
               separator(), group.id, names.at(index), group.position_of(capture.rank()),
               fmt::join(group.members, ", "));
  }
  file.write("}}");
  file.close();
}

void write_msprof_info(const Capture& capture) {
  const std::string info =
      fmt::format(R"({{"hostname": "{}", "devices": "{}", "rank_id": {}, "pid": "{}", )"
                  R"("CPU": [{{"Id": 0, "Name": "HiSilicon", "Frequency": "100.000000"}}]{}}})",
                  capture.job().layout().host_name(capture.rank()), capture.device(),
                  capture.rank(), capture.process(), device_info(capture));
  write_file(capture.msprof_path("host/info.json"), info);
  const auto device_path = [&capture](std::string_view name) {
    return capture.msprof_path(fmt::format("device_{0}/{1}.{0}", capture.device(), name));
  };
  write_file(device_path("info.json"), info);

  // The two files read the clocks at different moments, as the real ones do.
  constexpr Nanoseconds monotonic_at_start = 5 * second + 400;
  constexpr Nanoseconds counter_read = 250 * microsecond;
  const std::string start =
      fmt::format(R"({{"collectionTimeBegin": "{}", "clockMonotonicRaw": "{}"}})",
                  capture.epoch_time(0) / microsecond, monotonic_at_start);
  const std::string log =
      fmt::format("[Host]\nclock_monotonic_raw: {}\ncntvct: {}\ncntvct_diff: 0\n",
                  monotonic_at_start + counter_read, capture.ticks(counter_read));
  write_file(capture.msprof_path("host/start_info"), start);
  write_file(capture.msprof_path("host/host_start.log"), log);
  if (!capture.options().raw) return;
  write_file(device_path("start_info"), start);
  write_file(device_path("host_start.log"), log);
  write_file(device_path("dev_start.log"), fmt::format("cntvct: {}\n", device_ticks(counter_read)));
  write_file(capture.msprof_path(fmt::format("device_{}/sample.json", capture.device())),
             sample_settings);
}

}  // namespace tracemill::synth
