// A JSON file that is nearly all lists of samples, which grow with the length of the run. Only the
// rest is held: a list's numbers stay in the file, behind a placeholder, until they are asked for.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "stages/formats/json_document.hpp"

namespace tracemill::minddata {

class SampleFile {
 public:
  /// Throws InputError if the file is larger than `max_bytes`, or is not JSON.
  SampleFile(const Context& context, const InputFile& file, std::uint64_t max_bytes);

  const std::string& name() const { return name_; }
  JsonValue root() const { return document_->root(); }

  /// If `item`, of a list, is a placeholder, visits the numbers behind it and returns true.
  bool expand(JsonValue item, const std::function<void(double)>& visit) const;

 private:
  /// Numbers, each followed by a comma.
  struct Run {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    std::size_t outline_end = 0;  // where its placeholder ends
  };

  std::string outline();
  Place place_in_file(const Place& in_outline) const;

  std::string name_;
  const Source* source_;
  std::vector<Run> runs_;
  std::optional<JsonDocument> document_;
};

}  // namespace tracemill::minddata
