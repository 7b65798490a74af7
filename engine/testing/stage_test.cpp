#include <filesystem>

#include <fmt/core.h>

#include "engine/run/run.hpp"
#include "tracemill/testing.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

namespace fs = std::filesystem;

constexpr int from_job = -1;  // in place of a rank

using BatchesByRank = std::map<int, std::vector<Rows>>;

class GivenCaptures final : public CaptureSource {
 public:
  explicit GivenCaptures(const std::map<int, Capture>& captures, FoundCapture::State state) {
    for (const auto& [rank, capture] : captures) found_.captures.push_back({capture, state});
  }

  Discovery discover(std::span<const std::string> /*inputs*/,
                     const std::string& /*out*/) const override {
    Discovery found = found_;
    for (FoundCapture& capture : found_.captures) capture.state = FoundCapture::State::ready;
    return found;
  }
  void review(std::span<CaptureOutcome> /*outcomes*/) const override {}

 private:
  mutable Discovery found_;  // ready the second time, as if a preparing stage had done its work
};

int rank_of(const Context& context) {
  return context.in_job_scope() ? from_job : context.capture().rank;
}

/// A test cannot know the address that its capture will have in the run, so origins go by rank.
Rows readdressed(const Rows& rows, const Context& context) {
  if (rows.origin() == nullptr || !context.in_job_scope()) return rows;
  for (const CaptureOutcome& outcome : context.job().captures()) {
    if (outcome.rank == rows.origin()->rank) return rows.with_origin(*outcome.capture);
  }
  return {};
}

void add_feeder(Registry& registry, const std::string& name, const BatchesByRank& batches) {
  StageType& type =
      registry.add_type(name, batches.contains(from_job) ? Scope::job : Scope::capture, "");
  type.output_type = batches.begin()->second.front().type();
  type.output = type.output_type != nullptr ? StageType::Output::records : StageType::Output::table;
  type.create = [&batches](Context& context) {
    if (const auto own = batches.find(rank_of(context)); own != batches.end()) {
      for (const Rows& rows : own->second) context.emit(readdressed(rows, context));
    }
    return nullptr;
  };
}

void add_collector(Registry& registry, Scope scope, BatchesByRank& collected) {
  StageType& type = registry.add_type("(collector)", scope, "");
  type.create = [&collected](Context& context) {
    return std::shared_ptr<void>(&collected.at(rank_of(context)), [](void* /*borrowed*/) {});
  };
  type.inputs.push_back(
      {.name = "rows", .need = Need::optional, .take = [](void* own, const Rows& rows) {
         static_cast<std::vector<Rows>*>(own)->push_back(rows);
         return Rows();
       }});
}

void read_outputs(const engine::RunReport& report, const std::string& out, StageResult& result) {
  for (const engine::WrittenFile& file : report.files) {
    std::string content = engine::read_file(out + '/' + file.path);
    (file.path == "summary.json" ? result.summary_json : result.files[file.path]) =
        std::move(content);
  }
  for (const CaptureOutcome& outcome : report.outcomes) {
    result.problems.insert(result.problems.end(), outcome.problems.begin(), outcome.problems.end());
  }
  result.problems.insert(result.problems.end(), report.problems.begin(), report.problems.end());
  result.announcements = report.announcements;
  result.exit_status = report.exit_status();
}

}  // namespace

struct StageTest::State {
  void (*register_stages)(Registry&);
  std::string type;
  std::string folder;
  std::map<std::string, std::string> options;
  std::map<int, Capture> captures;
  int rank = 0;
  std::map<std::string, BatchesByRank> feeds;  // by port
  SymbolPool symbols;
  engine::RunSettings settings{.threads = 2};
  int runs = 0;
  std::mutex mutex;
  std::vector<std::shared_ptr<const void>> kept;

  /// Every port that must be wired gets a feeder, even if the test gave it nothing.
  std::string pipeline_text(Registry& registry, const StageType& tested) {
    for (const StageType::Input& port : tested.inputs) {
      if (port.need == Need::optional || feeds.contains(port.name)) continue;
      feeds[port.name][0].push_back(port.type != nullptr ? Rows(*port.type, nullptr, 0) : Rows());
    }
    std::string text = "readers:\n";
    std::vector<std::string> inputs;
    for (const auto& [port, batches] : feeds) {
      add_feeder(registry, "(feeder) " + port, batches);
      text += fmt::format("  feed_{0}: {{type: (feeder) {0}}}\n", port);
      inputs.push_back(fmt::format("{0}: feed_{0}", port));
    }
    text += fmt::format("sinks:\n  tested:\n    type: {}\n", type);
    if (!inputs.empty()) text += fmt::format("    inputs: {{{}}}\n", join(inputs, ", "));
    for (const auto& [name, yaml] : options) text += fmt::format("    {}: {}\n", name, yaml);
    if (tested.output != StageType::Output::none)
      text += "  collector: {type: (collector), inputs: [tested]}\n";
    return text;
  }
};

StageTest::StageTest(void (*register_stages)(Registry&), std::string type)
    : state_(std::make_unique<State>()) {
  state_->register_stages = register_stages;
  state_->type = std::move(type);
  state_->folder = fs::temp_directory_path() / "tracemill-test-XXXXXX";
  if (mkdtemp(state_->folder.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot create " + state_->folder);
  }
}

StageTest::~StageTest() {
  engine::remove_quietly(state_->folder);
}

StageTest& StageTest::option(std::string name, std::string yaml) {
  state_->options[std::move(name)] = std::move(yaml);
  return *this;
}

StageTest& StageTest::rank(int rank) {
  state_->rank = rank;
  capture();
  return *this;
}

Capture& StageTest::capture() {
  const std::string name = fmt::format("rank_{}", state_->rank);
  const Capture fresh{.name = name, .path = state_->folder + '/' + name, .rank = state_->rank};
  return state_->captures.try_emplace(state_->rank, fresh).first->second;
}

StageTest& StageTest::file(const std::string& name, std::string_view content, std::string role) {
  const std::string path = capture().path + '/' + name;
  engine::make_folders(fs::path(path).parent_path());
  engine::File(path, engine::File::Mode::replace).write(content);
  std::erase_if(capture().files, [&](const InputFile& file) { return file.name == name; });
  capture().files.push_back({name, path, std::move(role), content.size()});
  return *this;
}

StageTest& StageTest::feed(const std::string& port, Rows rows) {
  state_->feeds[port][capture().rank].push_back(std::move(rows));
  return *this;
}

StageTest& StageTest::feed_from_job(const std::string& port, Rows rows) {
  state_->feeds[port][from_job].push_back(std::move(rows));
  return *this;
}

Symbol StageTest::intern(std::string_view text) {
  return state_->symbols.intern(text);
}

StageTest& StageTest::piece_size(std::size_t bytes) {
  state_->settings.piece_size = bytes;
  return *this;
}

StageTest& StageTest::threads(std::size_t count) {
  state_->settings.threads = count;
  return *this;
}

StageResult StageTest::run() {
  State& state = *state_;
  if (state.captures.empty()) capture();
  Registry registry;
  state.register_stages(registry);
  const StageType* tested = registry.find(state.type);
  if (tested == nullptr) throw std::invalid_argument("no stage type is named " + state.type);

  BatchesByRank collected = {{from_job, {}}};
  for (const auto& [rank, capture] : state.captures) collected[rank];
  const bool on_job = tested->scope == Scope::job ||
                      (state.options.contains("scope") && state.options.at("scope") == "job");
  add_collector(registry, on_job ? Scope::job : Scope::capture, collected);
  engine::PipelineDocument document;
  document.load_text(state.pipeline_text(registry, *tested), "test");

  state.settings.output = fmt::format("{}/out_{}", state.folder, state.runs++);
  state.settings.keep_alive = [&state](std::shared_ptr<void> owner) {
    const std::lock_guard lock(state.mutex);
    state.kept.push_back(std::move(owner));
  };
  const GivenCaptures source(state.captures, tested->prepares_captures
                                                 ? FoundCapture::State::needs_preparing
                                                 : FoundCapture::State::ready);
  const auto report = run_pipeline(check_pipeline(document, registry), source, state.settings);
  state.kept.push_back(report.discovery);

  StageResult result;
  for (const auto& [rank, batches] : collected) {
    result.batches.insert(result.batches.end(), batches.begin(), batches.end());
  }
  read_outputs(report, state.settings.output, result);
  return result;
}

}  // namespace tracemill
