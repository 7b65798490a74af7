#include <algorithm>

#include <fmt/core.h>

#include "stages/captures/candidate.hpp"
#include "stages/captures/layout.hpp"
#include "stages/captures/register.hpp"
#include "stages/raw/file_names.hpp"
#include "tracemill/json_writer.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::captures {
namespace {

class MetadataCopier {
 public:
  explicit MetadataCopier(Context& context) : context_(context) {}

  void finish() {
    const Capture& capture = context_.capture();
    for (const char* copied : {role::profiler_info, role::profiler_metadata}) {
      for (const InputFile* file : capture.files_of(copied)) {
        context_.copy_file(*file, uncompressed_name(base_name(file->name)));
      }
    }
    // One that was refused has no role, but in place it must not be written over.
    const auto is_info = [](const InputFile& file) {
      return file.role == role::profiler_info ||
             parse_input_name(file.name).role == role::profiler_info;
    };
    if (std::ranges::none_of(capture.files, is_info)) write_minimal_info(capture);
    const bool has_database = database::has_main(capture) || database::has_analysis_file(capture);
    const bool may_have_others =
        is_named_by_torch(capture.path) || has_database || raw::is_decoded(capture);
    if (may_have_others && !is_analysed(capture)) {
      context_.create_file(fmt::format("{}/{}", results_folder, own_results_marker))
          .write("These results were made by tracemill, not by the framework.\n");
    }
  }

 private:
  void write_minimal_info(const Capture& capture) {
    std::string text;
    JsonWriter json(text);
    json.begin_object().key(written_by_key).text(written_by_value);
    if (!capture.host.empty()) json.key("hostname").text(capture.host);
    json.key("ms_profiler_info").begin_object().key("rank_id").text(std::to_string(capture.rank));
    if (capture.device >= 0) json.key("device_id").text(std::to_string(capture.device));
    json.end_object().end_object();
    text += '\n';
    context_.create_file(fmt::format("profiler_info_{}.json", capture.rank)).write(text);
  }

  Context& context_;
};

}  // namespace

void register_metadata_copier(Registry& registry) {
  registry.add<MetadataCopier>(
      "metadata_copier", Scope::capture,
      "Copies profiler_info*.json and profiler_metadata.json. Without the first it writes a "
      "minimal profiler_info_<rank>.json, since writers take the rank from that name.");
}

}  // namespace tracemill::captures
