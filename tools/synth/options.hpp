#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "tools/synth/chip.hpp"
#include "tools/synth/plants.hpp"
#include "tools/synth/units.hpp"

namespace tracemill::synth {

class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class Framework { mindspore, torch };
enum class Version { v2_5, v2_6, v2_7 };
enum class TensorFusion { none, all_reduce, sequence };
// The groups and operators through which a pipeline's stages exchange tensors.
enum class Sends { pairs, shared, batched };

struct Options {
  std::string out;
  int ranks = 4;
  int pipeline_stages = 1;
  int tensor_parallel = 1;
  TensorFusion tensor_fusion = TensorFusion::none;
  int expert_parallel = 1;
  bool fused_dispatch = false;
  int chunks = 1;
  Sends sends = Sends::pairs;
  bool all_reduce_gradients = false;
  int microbatches = 1;
  int batch = 4;
  int ranks_per_host = 8;
  int rotate_hosts = 0;
  int layers = 2;
  int steps = 5;
  int first_step = 1;
  std::int64_t seed = 1;
  double noise = 1;
  Nanoseconds start_time = 0;
  double clock_skew_seconds = 0;
  double clock_drift_ppm = 0;
  double overhang_us = 0;
  std::vector<int> profiled;  // Sorted; empty for all ranks.
  bool metadata = false;
  bool run_ahead = false;
  Framework framework = Framework::mindspore;
  Version version = Version::v2_7;
  bool eager = false;
  double memory_scale = 1;
  bool raw = false;
  bool database = false;
  bool one_process = false;
  bool analysed = false;
  bool no_kernel_details = false;
  const Chip* chip = nullptr;  // Without one, durations have nothing to do with shapes.
  bool inference = false;
  int prefill_every = 0;
  std::vector<Plant> plants;
  std::vector<std::string> faults;
  std::string truth;
  int threads = 0;
  bool quiet = false;

  int replicas() const { return ranks / pipeline_stages / tensor_parallel; }
  // Null if that kind is not planted.
  const Plant* planted(PlantKind kind) const {
    const auto found = std::ranges::find(plants, kind, &Plant::kind);
    return found == plants.end() ? nullptr : &*found;
  }
  bool profiles(int rank) const {
    return profiled.empty() || std::ranges::binary_search(profiled, rank);
  }
};

// Returns nothing if the arguments ask for help. Throws UsageError.
std::optional<Options> parse_options(const std::vector<std::string>& arguments);

std::string help_text();

}  // namespace tracemill::synth
