#pragma once

#include "engine/files/output_folder.hpp"
#include "tracemill/context.hpp"

namespace tracemill::engine {

/// A result being written under a temporary name. Unless published, it is removed.
class StagedFile final : public OutputFile {
 public:
  StagedFile(OutputFolder& folder, WrittenFile target);
  ~StagedFile() override;

  void write(std::string_view bytes) override;
  void close() override;
  const std::string& staging_path() const override { return staging_path_; }

  /// Makes it a copy of `source`, whose bytes are those of the file at `plain_path`, if given.
  void copy(const Source& source, const std::string* plain_path);
  WrittenFile publish();

 private:
  void write_through(std::string_view bytes);

  OutputFolder* folder_;
  WrittenFile target_;
  std::string staging_path_;
  File file_;
  std::string buffer_;
};

}  // namespace tracemill::engine
