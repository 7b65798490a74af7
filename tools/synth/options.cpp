#include "tools/synth/options.hpp"

#include <algorithm>
#include <sstream>

#include <boost/program_options.hpp>
#include <fmt/format.h>

#include "tools/synth/calendar.hpp"
#include "tools/synth/settings.hpp"

namespace tracemill::synth {
namespace {

namespace po = boost::program_options;

constexpr int most_ranks = 65536;
constexpr int attention_heads = 32;
constexpr int most_steps = 10'000'000;
constexpr int default_pipeline_microbatches = 4;

constexpr const char* usage = R"(Usage: tracemill synth OUT [options]

Simulates a job and writes the captures that its framework's profiler would leave.

)";

constexpr const char* faults_and_examples = R"(
Faults, with their defaults. VICTIMS is ranks=5, ranks=0-3,9, ranks=all or host=node1:
  slow_compute:VICTIMS,factor=1.3[,op=MatMulV2]   slower kernels
  host_bound:VICTIMS,launch_us=900                slower launches
  data_wait:VICTIMS,ms=5                          a longer wait for every batch
  stall:VICTIMS,ms=30[,steps=3,7]                 a pause in some steps
  slow_link:ranks=A,B,factor=4                    less bandwidth between two ranks
  stage_imbalance:[stage=N,]factor=1.5            more work in one pipeline stage
  throttle:VICTIMS,factor=1.5[,steps=3-5]         a lower clock in some steps
  lengths:spread=0.2                              sequence lengths that keep changing
  long_sequences:VICTIMS,factor=1.3               longer sequences for the same ranks
  hot_expert:[VICTIMS,]factor=2                   an expert with more tokens, fixed or moving
  gc:ms=30,chance=0.2                             garbage collection on changing ranks
  pauses:ms=2,chance=0.2                          pauses with a heavy tail, on changing ranks

Opportunities, with their defaults:
  exposed_communication                           gradients that nothing overlaps
  small_messages:count=200                        tiny all-reduces, one by one
  pipeline_bubble                                 prices the bubble that the job has
  host_gaps:cause=operator,ms=10                  a busy host; also cause=sync or cause=gc
  memory_bound:count=8                            a run of vector kernels in each layer
  slow_matrix:rate=0.25                           an unaligned product in each layer
  conversion:count=8                              Transpose, Cast and TransData in each layer
  aicpu:ms=3                                      an AI CPU operator in each layer

Examples:
  tracemill synth job
  tracemill synth job --ranks 16 --pipeline-stages 2 --fault slow_compute:ranks=5,factor=1.3
  tracemill synth job --ranks 32 --clock-skew 90 --fault data_wait:host=node2 --truth truth.json
  tracemill synth job --preset well-tuned --plant memory_bound --truth truth.json
  tracemill synth job --preset benchmark
)";

// A number that is stored in `target`, whose present value is the default.
template <typename Number>
po::typed_value<Number>* ranged(Number& target, const char* option, Number least, Number most) {
  const auto check = [=](Number value) {
    if (!(least <= value && value <= most)) {
      throw UsageError(
          fmt::format("--{} must be from {} to {}, not {}", option, least, most, value));
    }
  };
  return po::value(&target)->default_value(target)->value_name("N")->notifier(check);
}

template <typename Apply>
po::typed_value<std::string>* word(const char* name, const char* fallback, Apply apply) {
  return po::value<std::string>()->default_value(fallback)->value_name(name)->notifier(apply);
}

// One of `words`, stored as its position. The first is the default.
template <typename Choice>
po::typed_value<std::string>* choice(Choice& target, const char* option,
                                     const std::vector<const char*>& words) {
  return word("WORD", words.front(), [&target, option, words](const std::string& text) {
    const auto found = std::find(words.begin(), words.end(), text);
    if (found == words.end()) {
      throw UsageError(
          fmt::format("--{} must be one of {}, not '{}'", option, fmt::join(words, ", "), text));
    }
    target = static_cast<Choice>(found - words.begin());
  });
}

Version parse_version(const std::string& text) {
  if (text == "2.5") return Version::v2_5;
  if (text == "2.6") return Version::v2_6;
  if (text == "2.7") return Version::v2_7;
  throw UsageError(fmt::format("--mindspore-version must be 2.5, 2.6 or 2.7, not '{}'", text));
}

bool is_eager(const std::string& mode) {
  if (mode != "graph" && mode != "eager") {
    throw UsageError(fmt::format("--mode must be graph or eager, not '{}'", mode));
  }
  return mode == "eager";
}

const Chip* parse_chip(const std::string& name) {
  if (name == "none") return nullptr;
  for (const Chip* chip : {&ascend_910b2, &ascend_910b4}) {
    if (name == chip->name) return chip;
  }
  throw UsageError(fmt::format("--chip must be 910B2 or 910B4, not '{}'", name));
}

Nanoseconds parse_start_time(const std::string& text) {
  if (const auto time = parse_utc(text)) return *time;
  throw UsageError(
      fmt::format("--start-time must be like 2025-10-09 or 2025-10-09T02:00:00, not '{}'", text));
}

std::vector<std::string> preset_arguments(const std::string& name) {
  if (name == "benchmark") {
    return po::split_unix("--ranks 4 --pipeline-stages 2 --microbatches 4 --layers 27 --steps 20");
  }
  if (name == "well-tuned")
    return po::split_unix("--chip 910B2 --batch 32 --microbatches 4 --steps 3");
  if (name == "analysed-cluster") {
    return po::split_unix(
        "--ranks 512 --pipeline-stages 4 --tensor-parallel 8 --microbatches 4 --layers 6 "
        "--steps 5 --analysed --no-kernel-details");
  }
  throw UsageError(
      fmt::format("--preset must be benchmark, analysed-cluster or well-tuned, not '{}'", name));
}

po::options_description describe(Options& options) {
  po::options_description description("Options", 100);
  auto add = description.add_options();
  const auto number = [&]<typename Number>(const char* name, Number& target, Number least,
                                           Number most, const char* help) {
    add(name, ranged(target, name, least, most), help);
  };
  const auto one_of = [&](const char* name, auto& target, const std::vector<const char*>& words,
                          const char* help) { add(name, choice(target, name, words), help); };
  number("ranks", options.ranks, 1, most_ranks, "ranks in the job");
  number("pipeline-stages", options.pipeline_stages, 1, most_ranks, "pipeline stages");
  number("tensor-parallel", options.tensor_parallel, 1, most_ranks, "ranks that share each layer");
  one_of("tensor-fusion", options.tensor_fusion, {"none", "all-reduce", "sequence"},
         "all-reduce or sequence: products fused with their collectives");
  number("expert-parallel", options.expert_parallel, 1, most_ranks, "ranks that share the experts");
  one_of("dispatch", options.fused_dispatch, {"all-to-all", "fused"},
         "or fused: how tokens reach their experts");
  number("chunks", options.chunks, 1, 64, "runs of layers in each stage; over 1 interleaves");
  one_of("sends", options.sends, {"pairs", "shared", "batched"},
         "or shared, batched: a pipeline's groups and operators");
  one_of("gradients", options.all_reduce_gradients, {"reduce-scatter", "all-reduce"},
         "or all-reduce; both overlap the backward pass");
  number("batch", options.batch, 1, 4096, "sequences in a microbatch");
  number("microbatches", options.microbatches, 1, 256, "in a step; 4 with several stages");
  number("ranks-per-host", options.ranks_per_host, 1, 64, "ranks on each host");
  number("rotate-hosts", options.rotate_hosts, 0, most_ranks, "put rank 0 on this host");
  number("layers", options.layers, 1, 1000, "layers in each stage");
  number("steps", options.steps, 1, most_steps, "steps profiled");
  add("chip",
      word("NAME", "none", [&](const std::string& text) { options.chip = parse_chip(text); }),
      "910B2 or 910B4: kernels take what their shapes need");
  add("inference", po::bool_switch(&options.inference), "decode passes, without step markers");
  number("prefill-every", options.prefill_every, 0, most_steps, "every Nth pass is a prefill");
  number("first-step", options.first_step, 0, 100 * most_steps, "number of the first step");
  number("seed", options.seed, std::int64_t{0}, INT64_MAX, "chooses the noise");
  number("noise", options.noise, 0.0, 5.0, "scales the noise");
  number("clock-skew", options.clock_skew_seconds, 0.0, 86400.0,
         "seconds by which hosts' clocks differ");
  number("clock-drift", options.clock_drift_ppm, 0.0, 1000.0, "ppm by which hosts' clocks diverge");
  number("overhang", options.overhang_us, 0.0, 20.0, "microseconds by which operators overlap");
  add("profile", po::value<std::string>()->value_name("RANKS"), "write only these, as in 0-3,8");
  add("metadata", po::bool_switch(&options.metadata), "state the job's size and groups");
  number("memory-scale", options.memory_scale, 0.01, 100.0, "scales every allocation");
  add("start-time",
      word("TIME", "2025-10-09T02:00:00",
           [&](const std::string& text) { options.start_time = parse_start_time(text); }),
      "when the capture begins, in UTC");
  one_of("framework", options.framework, {"mindspore", "torch"},
         "or torch: whose captures to write");
  add("mindspore-version",
      word("V", "2.7", [&](const std::string& text) { options.version = parse_version(text); }),
      "2.5, 2.6 or 2.7");
  add("mode",
      word("MODE", "graph", [&](const std::string& text) { options.eager = is_eager(text); }),
      "graph or eager");
  add("run-ahead", po::bool_switch(&options.run_ahead), "hosts launch up to a step ahead");
  add("raw", po::bool_switch(&options.raw), "write CANN's binary files in place of their export");
  add("database", po::bool_switch(&options.database), "export SQLite in place of text");
  add("one-process", po::bool_switch(&options.one_process),
      "with --database, only msprof's, for all of a host's devices");
  add("analysed", po::bool_switch(&options.analysed),
      "write only what the framework's own analysis leaves");
  add("no-kernel-details", po::bool_switch(&options.no_kernel_details),
      "with --analysed, leave out kernel_details.csv");
  add("preset", po::value<std::string>()->value_name("NAME"),
      "benchmark, analysed-cluster or well-tuned");
  add("fault", po::value(&options.faults)->value_name("FAULT"), "plant a fault; repeatable");
  add("plant", po::value<std::vector<std::string>>()->value_name("KIND"),
      "plant an opportunity; repeatable");
  add("truth", po::value(&options.truth)->value_name("FILE"),
      "write what was planted, and its cost, as JSON");
  number("threads", options.threads, 0, 1024, "ranks written at once; 0 for all CPUs");
  add("quiet,q", po::bool_switch(&options.quiet), "print only errors");
  add("help,h", "print this help");
  return description;
}

void require(bool holds, const char* complaint) {
  if (!holds) throw UsageError(complaint);
}

void check_chip_and_plants(const Options& options) {
  require(options.prefill_every == 0 || options.inference, "--prefill-every needs --inference");
  if (options.chip == nullptr) return;
  require(options.expert_parallel == 1 && options.tensor_fusion == TensorFusion::none,
          "--chip, --plant and --inference go with neither --expert-parallel nor --tensor-fusion");
  require(attention_heads % options.tensor_parallel == 0,
          "--tensor-parallel must divide the model's 32 heads");
  require(!options.inference ||
              (options.pipeline_stages == 1 && options.microbatches == 1 && !options.analysed),
          "--inference goes with none of --pipeline-stages, --microbatches and --analysed");
  for (const Plant& plant : options.plants) {
    require(options.planted(plant.kind) == &plant, "--plant takes each kind once");
    if (plant.kind == PlantKind::pipeline_bubble) {
      require(options.pipeline_stages > 1 && options.batch % 2 == 0,
              "--plant pipeline_bubble needs --pipeline-stages 2 or more and an even --batch");
    } else if (plant.kind == PlantKind::exposed_communication ||
               plant.kind == PlantKind::small_messages) {
      require(options.replicas() > 1 && !options.inference,
              "--plant exposed_communication and small_messages need data-parallel training");
    }
  }
}

void settle_framework(Options& options, const po::variables_map& given) {
  if (options.framework != Framework::torch) return;
  require(given["mindspore-version"].defaulted() && (options.eager || given["mode"].defaulted()) &&
              !options.analysed,
          "--framework torch goes with none of --mindspore-version, --mode graph and --analysed");
  options.eager = true;
}

void check_together(const Options& options) {
  if (options.out.empty()) throw UsageError("name the folder to write: tracemill synth OUT");
  const std::int64_t replica = std::int64_t{options.pipeline_stages} * options.tensor_parallel;
  if (options.ranks % replica != 0) {
    throw UsageError(fmt::format(
        "--ranks {} is not a multiple of --pipeline-stages {} times --tensor-parallel {}",
        options.ranks, options.pipeline_stages, options.tensor_parallel));
  }
  require(!options.no_kernel_details || options.analysed, "--no-kernel-details needs --analysed");
  require(!options.raw || (!options.analysed && options.tensor_fusion == TensorFusion::none &&
                           !options.fused_dispatch),
          "--raw goes with none of --analysed, --tensor-fusion and --dispatch fused");
  require(!options.database || (!options.analysed && !options.raw),
          "--database goes with neither --analysed nor --raw");
  require(!options.one_process || (options.database && options.profiled.empty()),
          "--one-process needs --database, and does not go with --profile");
  require(options.tensor_fusion == TensorFusion::none || options.tensor_parallel > 1,
          "--tensor-fusion needs --tensor-parallel 2 or more");
  require(options.ranks / replica % options.expert_parallel == 0,
          "--expert-parallel must divide the number of data-parallel replicas");
  require(!options.fused_dispatch || options.expert_parallel > 1,
          "--dispatch needs --expert-parallel 2 or more");
  require(options.pipeline_stages > 1 || (options.chunks == 1 && options.sends == Sends::pairs),
          "--chunks and --sends need --pipeline-stages 2 or more");
  require(options.layers % options.chunks == 0, "--layers must be a multiple of --chunks");
  require(options.chunks == 1 || options.microbatches % options.pipeline_stages == 0,
          "with --chunks, --microbatches must be a multiple of --pipeline-stages");
}

}  // namespace

std::optional<Options> parse_options(const std::vector<std::string>& arguments) {
  Options options;
  po::options_description known = describe(options);
  known.add_options()("out", po::value(&options.out));
  po::positional_options_description positional;
  positional.add("out", 1);

  po::variables_map given;
  const auto store = [&](const std::vector<std::string>& words) {
    constexpr int style =
        po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
    po::store(
        po::command_line_parser(words).options(known).positional(positional).style(style).run(),
        given);
  };
  try {
    store(arguments);
    if (given.contains("help")) return std::nullopt;
    // The value stored first wins, so the command line overrides its preset.
    if (given.contains("preset")) store(preset_arguments(given["preset"].as<std::string>()));
    po::notify(given);
  } catch (const po::error& error) {
    throw UsageError(error.what());
  }
  if (given["microbatches"].defaulted() && options.pipeline_stages > 1) {
    options.microbatches = default_pipeline_microbatches;
  }
  if (given.contains("profile")) {
    options.profiled =
        parse_list("--profile", given["profile"].as<std::string>(), 0, options.ranks - 1);
  }
  if (given.contains("plant")) {
    for (const std::string& text : given["plant"].as<std::vector<std::string>>()) {
      options.plants.push_back(parse_plant(text));
    }
  }
  if (options.chip == nullptr && (options.inference || !options.plants.empty())) {
    options.chip = &ascend_910b2;
  }
  settle_framework(options, given);
  check_together(options);
  check_chip_and_plants(options);
  return options;
}

std::string help_text() {
  Options defaults;
  std::ostringstream text;
  text << usage << describe(defaults) << faults_and_examples;
  return text.str();
}

}  // namespace tracemill::synth
