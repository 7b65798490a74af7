// What `restore_span` writes to. It is found through the thread, since the signature of a codec is
// fixed by released plugins and passes it nothing that could own a Source.
#pragma once

#include <functional>
#include <string_view>

#include "tracemill/spool.hpp"

namespace tracemill::engine {

/// Thread-safe. Its spans are valid as long as the context's scratch files.
class SpanRestorer {
 public:
  explicit SpanRestorer(const Context& context)
      : file_(&context.create_scratch_file("stored records' text")),
        spool_(*file_, Spool::default_memory_limit) {}

  /// Serves `restore_span` on this thread while `decode` runs.
  Rows during(const std::function<Rows()>& decode);
  Span restore(std::string_view text);

 private:
  ScratchFile* file_;
  Spool spool_;
};

}  // namespace tracemill::engine
