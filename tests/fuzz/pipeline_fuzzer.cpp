#include <cstdint>
#include <cstdlib>

#include "engine/config/pipeline.hpp"
#include "stages/builtin.hpp"

namespace {

tracemill::engine::Pipeline check(const std::string& text) {
  static const tracemill::Registry registry = [] {
    tracemill::Registry stages;
    tracemill::register_builtin_stages(stages);
    return stages;
  }();
  tracemill::engine::PipelineDocument document;
  // Under a file, so that no relative `extends` can reach one.
  document.load_text(text, "/dev/null/fuzzed.yaml");
  return check_pipeline(document, registry);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  if (text.find("extends") != std::string::npos && text.find('/') != std::string::npos) return -1;
  try {
    const tracemill::engine::Pipeline pipeline = check(text);
    if (to_mermaid(pipeline).empty() || to_yaml(pipeline).empty()) std::abort();
  } catch (const tracemill::engine::PipelineError& error) {
    if (error.lines().empty()) std::abort();
  }
  return 0;
}
