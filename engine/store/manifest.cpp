#include "engine/store/manifest.hpp"

#include <fmt/core.h>

#include "engine/files/stored.hpp"
#include "tracemill/built_in.hpp"

namespace tracemill::engine {
namespace {

std::string manifest_name(const Capture& capture) {
  return capture_state_name(capture, "manifest");
}

stored::Problem to_stored(const Problem& problem) {
  stored::Problem message;
  message.set_damage(problem.severity == Severity::damage);
  message.set_code(problem.code);
  message.set_stage(problem.stage);
  message.set_file(problem.place.file);
  message.set_line(problem.place.line);
  if (problem.place.byte) message.set_byte(*problem.place.byte);
  message.set_message(problem.message);
  message.set_count(problem.count);
  return message;
}

Problem from_stored(const stored::Problem& message) {
  Place place{message.file(), message.line()};
  if (message.has_byte()) place.byte = message.byte();
  return {message.damage() ? Severity::damage : Severity::note,
          message.code(),
          message.stage(),
          std::move(place),
          message.message(),
          message.count()};
}

}  // namespace

std::string recipe_fingerprint(const Pipeline& pipeline, std::span<const std::string> plugins) {
  static const std::string program = hash_of_file("/proc/self/exe");
  std::string recipe = fmt::format("{} {}\n", version(), program);
  // By content, since each node of a cluster may have its own copy.
  for (const std::string& plugin : plugins) recipe += hash_of_file(plugin);
  for (const PipelineStage& stage : pipeline.stages) {
    if (!stage.used) continue;
    if (stage.phase == 0) {
      recipe += fmt::format("\n{} {} {} {}", stage.section, stage.name, stage.type_name,
                            to_yaml(*stage.type, stage.options, true).to_json());
    }
    // Wires into the job phase count too, since they decide what is stored.
    for (const Wire& wire : stage.wires) {
      const PipelineStage& producer = pipeline.stages[wire.producer];
      if (producer.phase == 0)
        recipe += fmt::format(" {}:{}:{}", stage.phase, wire.port, producer.name);
    }
  }
  return hash_of(recipe);
}

std::string input_fingerprint(const Capture& capture, const OutputFolder& out) {
  std::string inputs =
      fmt::format("{} {} {} {}\n", capture.rank, capture.device, capture.host, capture.superseded);
  for (const auto& [key, value] : capture.attributes) inputs += fmt::format("{}={}\n", key, value);
  const bool is_in_place = out.overlaps(capture.path);
  for (const InputFile& file : capture.files) {
    if (is_in_place && out.wrote(file.path)) continue;
    inputs += fmt::format("{} {} {} {}\n", file.name, file.role, file.size, file.modified_ns);
  }
  return hash_of(inputs);
}

std::string capture_state_name(const Capture& capture, std::string_view suffix) {
  return fmt::format("captures/{}.{}", hash_of(capture.name), suffix);
}

void save_manifest(OutputFolder& out, const Capture& capture, const std::string& fingerprint,
                   const Results& results) {
  stored::Manifest manifest;
  manifest.set_format(stored_format);
  manifest.set_fingerprint(fingerprint);
  for (const Problem& problem : results.problems) *manifest.add_problems() = to_stored(problem);
  for (const WrittenFile& file : results.files) *manifest.add_files() = to_stored(file);
  if (results.epoch_ns) manifest.set_epoch_ns(*results.epoch_ns);
  manifest.set_nothing_read(results.nothing_read);
  manifest.set_stage_failed(results.stage_failed);
  out.write_state(manifest_name(capture), with_checksum(manifest.SerializeAsString()));
}

std::optional<Results> load_manifest(const OutputFolder& out, const Capture& capture,
                                     const std::string& fingerprint) {
  const std::string path = out.state_path(manifest_name(capture));
  stored::Manifest manifest;
  if (!stamp_of(path) || !read_stored(path, manifest)) return std::nullopt;
  if (manifest.format() > stored_format || manifest.fingerprint() != fingerprint)
    return std::nullopt;

  Results results{.nothing_read = manifest.nothing_read(), .stage_failed = manifest.stage_failed()};
  for (const auto& problem : manifest.problems()) results.problems.push_back(from_stored(problem));
  for (const auto& file : manifest.files()) results.files.push_back(from_stored(file));
  if (manifest.has_epoch_ns()) results.epoch_ns = manifest.epoch_ns();
  return results;
}

void remove_manifest(const OutputFolder& out, const Capture& capture) {
  remove_quietly(out.state_path(manifest_name(capture)));
}

}  // namespace tracemill::engine
