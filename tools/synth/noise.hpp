#pragma once

#include <cstdint>

namespace tracemill::synth {

enum class Draw {
  kernel,
  interference,
  device_speed,
  launch,
  host_speed,
  fetch,
  link,
  link_speed,
  release,
  job_start,
  clock,
  decoration,
  length,
  routing,
  hot_expert,
  pause,
  drift,
  overhang,
  gap,
};

// Random numbers as a pure function of the seed and of what they are for. Nothing depends on the
// order of draws, so a fault or another thread count leaves the rest of a job's noise as it was.
// The standard distributions are avoided because they differ between libraries.
class Noise {
 public:
  Noise(std::uint64_t seed, double scale) : seed_(mix(seed)), scale_(scale) {}

  template <typename... Keys>
  std::uint64_t bits(Draw purpose, Keys... keys) const {
    std::uint64_t state = mix(seed_ + static_cast<std::uint64_t>(purpose));
    ((state = mix(state + static_cast<std::uint64_t>(keys))), ...);
    return state;
  }

  // In [0, 1).
  template <typename... Keys>
  double fraction(Draw purpose, Keys... keys) const {
    return static_cast<double>(bits(purpose, keys...) >> 11) * 0x1p-53;
  }

  // A factor spread evenly over 1 ± `limit`.
  template <typename... Keys>
  double uniform(double limit, Draw purpose, Keys... keys) const {
    return 1 + scale_ * limit * (2 * fraction(purpose, keys...) - 1);
  }

  // A bell-shaped factor around 1: the sum of four uniform draws, so it never strays beyond 3.5
  // standard deviations.
  template <typename... Keys>
  double normal(double deviation, Draw purpose, Keys... keys) const {
    constexpr double root_of_three = 1.7320508075688772;
    double sum = 0;
    std::uint64_t drawn = bits(purpose, keys...);
    for (int part = 0; part < 4; ++part, drawn >>= 16) {
      sum += static_cast<double>(drawn & 0xffff) / 0xffff;
    }
    return 1 + scale_ * deviation * (sum - 2) * root_of_three;
  }

  // A factor of 1 + `excess` with the given probability, and otherwise of 1.
  template <typename... Keys>
  double spike(double probability, double excess, Draw purpose, Keys... keys) const {
    return fraction(purpose, keys...) < probability ? 1 + scale_ * excess : 1;
  }

 private:
  // A step of SplitMix64.
  static std::uint64_t mix(std::uint64_t value) {
    value += 0x9e3779b97f4a7c15;
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    return value ^ (value >> 31);
  }

  std::uint64_t seed_;
  double scale_;
};

}  // namespace tracemill::synth
