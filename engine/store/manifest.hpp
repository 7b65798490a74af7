// The record of a finished capture, by which a later run can skip it.
#pragma once

#include "engine/config/pipeline.hpp"
#include "engine/files/output_folder.hpp"

namespace tracemill::engine {

/// What is left of a capture, or of the job, when its stages have ended.
struct Results {
  std::vector<Problem> problems;
  std::vector<WrittenFile> files;
  std::optional<Nanoseconds> epoch_ns;
  /// The input was damaged, and no reader got a record out of it.
  bool nothing_read = false;
  /// A stage failed, perhaps for a reason that will not recur, such as a full disk.
  bool stage_failed = false;
};

/// Covers the program, the plugins, and the capture phase's stages with all their options.
std::string recipe_fingerprint(const Pipeline& pipeline, std::span<const std::string> plugins);

/// Covers the capture's identity and the names, sizes and times of its files, but for those that
/// tracemill wrote there itself.
std::string input_fingerprint(const Capture& capture, const OutputFolder& out);

/// The name under OUT/.tracemill/ of one of a capture's own files.
std::string capture_state_name(const Capture& capture, std::string_view suffix);

void save_manifest(OutputFolder& out, const Capture& capture, const std::string& fingerprint,
                   const Results& results);

/// Empty unless there is a readable manifest with this fingerprint.
std::optional<Results> load_manifest(const OutputFolder& out, const Capture& capture,
                                     const std::string& fingerprint);

void remove_manifest(const OutputFolder& out, const Capture& capture);

}  // namespace tracemill::engine
