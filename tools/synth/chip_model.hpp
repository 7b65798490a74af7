#pragma once

#include "tools/synth/model.hpp"

// Whole layers of a transformer, in which each kernel takes the time that its shapes need on
// `options.chip`. They waste nothing but what is planted.
namespace tracemill::synth {

// For training or, with `options.inference`, for prefill.
Model build_chip_model(const Options& options);
// One new token for each sequence.
Model build_decode_model(const Options& options);

}  // namespace tracemill::synth
