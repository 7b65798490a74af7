#pragma once

#include <vector>

#include "stages/captures/candidate.hpp"

namespace tracemill::captures {

struct Recognised {
  std::vector<Candidate> candidates;
  std::vector<Problem> problems;  // of no one capture
};

/// The captures in and below an input, with their files and whatever their metadata says.
Recognised recognise(const Folder& input);

}  // namespace tracemill::captures
