#include "tests/engine/toy_job.hpp"

namespace tracemill::test {
namespace {

class Count {
 public:
  explicit Count(Context& context) : context_(context) {}

  Routine finish() {
    for (std::int64_t index = 0; index < context_.options().integer("to"); ++index) {
      context_.defer([this, index] { return make(index); },
                     [this](std::vector<Number> numbers) { context_.emit(std::move(numbers)); });
      co_yield Pause::until_room;
    }
  }

 private:
  std::vector<Number> make(std::int64_t index) const {
    const Options& options = context_.options();
    const int rank = context_.capture().rank;
    if (index == options.integer("fail_at") && rank == options.integer("fail_rank")) {
      throw InputError({"data", 7}, "is on fire");
    }
    return {{1000 * rank + index, context_.symbols().intern(index % 2 == 0 ? "even" : "odd")}};
  }

  Context& context_;
};

struct Double {
  explicit Double(Context& /*context*/) {}

  Batch<Number> map(const Batch<Number>& numbers) const {
    std::vector<Number> doubled(numbers.begin(), numbers.end());
    for (Number& number : doubled) number.value *= 2;
    return doubled;
  }
};

class Print {
 public:
  explicit Print(Context& context) : context_(context) {}

  void take(const Rows& rows) {
    if (file_ == nullptr) file_ = &context_.create_file(context_.options().text("file"));
    context_.defer([rows] { return lines_of(rows); },
                   [this](const std::string& text) { file_->write(text); });
  }

 private:
  static std::string lines_of(const Rows& rows) {
    std::string text;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (std::size_t column = 0; column < rows.columns().size(); ++column) {
        text += rows.cell(row, column).to_string() + ' ';
      }
      text.back() = '\n';
    }
    return text;
  }

  Context& context_;
  OutputFile* file_ = nullptr;
};

struct Cat {
  explicit Cat(Context& context) {
    const Source& text = context.open_text(context.capture().files.at(0));
    context.create_file(context.options().text("file")).write(text.read_all());
  }
};

}  // namespace

RecordType Number::describe() {
  return Describe<Number>("number").column("value", &Number::value).column("label", &Number::label);
}

void register_toy_stages(Registry& registry) {
  registry.add<Count>("count", Scope::capture, "")
      .output<Number>("")
      .option({.name = "to", .kind = OptionKind::integer, .fallback = "3", .minimum = 0})
      .option({.name = "fail_at", .kind = OptionKind::integer, .fallback = "-1"})
      .option({.name = "fail_rank", .kind = OptionKind::integer});
  registry.add<Double>("double", Scope::batch, "")
      .map("numbers", &Double::map, "what to double")
      .output<Number>("");
  registry.add<Print>("print", Scope::capture, "")
      .input("first", &Print::take, "", Need::optional)
      .input("second", &Print::take, "what to print last")
      .option({.name = "file", .fallback = "numbers.txt"})
      .allow_job_scope();
  registry.add<Cat>("cat", Scope::capture, "").option({.name = "file", .fallback = "text"});
}

ToyJob::ToyJob(int ranks) {
  register_toy_stages(registry);
  for (int rank = 0; rank < ranks; ++rank)
    folder.write("in/rank_" + std::to_string(rank) + "/data", "data");
  settings.inputs = {folder.path("in")};
  settings.output = folder.path("out");
  settings.threads = 4;
}

engine::Pipeline ToyJob::check(const std::string& yaml) const {
  engine::PipelineDocument document;
  document.load_text(yaml, folder.path("p.yaml"));
  return check_pipeline(document, registry);
}

engine::RunReport ToyJob::run(const std::string& yaml) const {
  return run_pipeline(check(yaml), *this, settings);
}

Discovery ToyJob::discover(std::span<const std::string> /*inputs*/,
                           const std::string& /*out*/) const {
  Discovery found;
  for (int rank = 0;; ++rank) {
    const std::string name = "rank_" + std::to_string(rank);
    const std::string path = folder.path("in/" + name);
    const auto stamp = engine::stamp_of(path + "/data");
    if (!stamp) return found;
    const InputFile data{"data", path + "/data", "data", stamp->size, stamp->modified_ns};
    found.captures.push_back({{.name = name, .path = path, .rank = rank, .files = {data}}});
  }
}

std::string problems_of(const engine::RunReport& report) {
  std::string text;
  for (const Problem& problem : report.problems) text += problem.to_string() + '\n';
  for (const CaptureOutcome& outcome : report.outcomes) {
    for (const Problem& problem : outcome.problems) {
      text += "rank " + std::to_string(outcome.rank) + ": " + problem.to_string() + '\n';
    }
  }
  return text;
}

}  // namespace tracemill::test
