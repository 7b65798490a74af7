#include "tests/engine/toy_job.hpp"
#include "tracemill/text.hpp"

namespace tracemill::test {
namespace {

/// Without the folder, so that lines start with "p.yaml:".
std::string errors_of(const ToyJob& job, const std::string& yaml) {
  try {
    job.check(yaml);
  } catch (const engine::PipelineError& error) {
    std::string text;
    for (const std::string& line : error.lines())
      text += line.substr(job.folder.path().size() + 1) + '\n';
    return text;
  }
  return "";
}

struct Other {
  int value = 0;
  static RecordType describe() { return Describe<Other>("other").column("value", &Other::value); }
};

struct Idle {
  explicit Idle(Context& /*context*/) {}
};

TEST_CASE("every mistake is given at once, with its line") {
  ToyJob job;
  job.registry.add<Idle>("other", Scope::capture, "").output<Other>("");
  CHECK(errors_of(job, R"(readers:
  a: {type: cuont}
  b: {type: count, too: 4}
  c:
    type: count
    to: many
  d: {type: other}
transforms:
  e: {type: double, inputs: [d]}
  f: {type: double, inputs: [h]}
  g: {type: double, inputs: [f]}
  h: {type: double, inputs: [g]}
  i: {type: double}
  j: {type: double, inputs: [print], scope: job}
sinks:
  print: {type: print, inputs: {frist: a, second: bb}}
sink: {}
)") == R"(p.yaml:2: stage 'a': unknown type 'cuont'; did you mean 'count'?
p.yaml:3: stage 'b': count has no option 'too'; did you mean 'to'?
p.yaml:6: stage 'c': option 'to' takes a whole number, not 'many'
p.yaml:9: stage 'e': the input 'numbers' takes number records, but 'd' gives other records
p.yaml:11: the stages form a cycle: f -> g -> h -> f
p.yaml:13: stage 'i': the input 'numbers' is required (what to double)
p.yaml:14: stage 'j': 'print' is a print, which has no output
p.yaml:14: stage 'j': double cannot run in job scope
p.yaml:16: stage 'print': print has no input 'frist', only first, second; did you mean 'first'?
p.yaml:16: stage 'print': there is no stage 'bb' to take input from; did you mean 'b'?
p.yaml:17: unknown key 'sink'; did you mean 'sinks'?
)");
}

TEST_CASE("what is not a pipeline is refused with the reason") {
  const ToyJob job;
  CHECK_CONTAINS(errors_of(job, ""),
                 "p.yaml:1: expected a mapping with readers, transforms and sinks");
  CHECK_CONTAINS(errors_of(job, "sinks:\n  a: {type: cat\n"), "not valid YAML");
  CHECK_CONTAINS(errors_of(job, "readers: {a: {type: count}}"), "has no sinks");
  CHECK_CONTAINS(errors_of(job, "sinks:\n  a: {type: cat}\n  a: {type: cat}"),
                 "p.yaml:3: 'a' is given twice");
  CHECK_CONTAINS(errors_of(job, "readers: {a: {type: count}}\nsinks: {a: {type: cat}}"),
                 "two stages are named 'a'");
  CHECK_CONTAINS(errors_of(job, "sinks: {a/b: {type: cat}}"), "'a/b' cannot name a stage");
  CHECK_CONTAINS(errors_of(job, "sinks: {a: {type: count, to: -1}}"), "must be at least 0, not -1");
  CHECK_CONTAINS(errors_of(job, "sinks: {a: {type: cat}}\n---\nsinks: {}"),
                 "a second YAML document");
  CHECK_CONTAINS(errors_of(job, "a: " + std::string(40, '[')), "nested over 32 deep");
  CHECK_CONTAINS(errors_of(job, "a: &a [*a]"), "an alias refers to itself");
}

TEST_CASE("a pipeline may come as Windows saves it") {
  const ToyJob job;
  const std::string text = "sinks:\r\n  a:\r\n    type: cat\r\n    file: x\r\n";
  std::string wide = "\xFF\xFE";
  for (const char c : text) wide.append({c, '\0'});
  for (const std::string& saved : {text, std::string(utf8_byte_order_mark) + text, wide}) {
    CHECK(job.check(saved).stages.at(0).options.text("file") == "x");
  }
}

TEST_CASE("extends adds, changes, replaces and removes stages") {
  const ToyJob job;
  job.folder.write("base.yaml", R"(
readers: {a: {type: count, to: 5, fail_at: 9}, b: {type: count, to: 6}, unused: {type: count}}
sinks: {p: {type: print, inputs: [a, b]}, gone: {type: cat}}
)");
  const engine::Pipeline pipeline = job.check(R"(
extends: base.yaml
readers: {a: {to: 7}, b: {type: count}}
sinks: {gone: null, extra: {type: cat}}
)");
  REQUIRE(pipeline.stages.size() == 5);
  CHECK(pipeline.stages[0].options.integer("to") == 7);
  CHECK(pipeline.stages[0].options.integer("fail_at") == 9);
  CHECK(pipeline.stages[1].options.integer("to") == 3);
  CHECK_FALSE(pipeline.stages[2].used);
  CHECK(pipeline.stages[4].name == "extra");

  job.folder.write("loop.yaml", "extends: loop.yaml");
  CHECK_CONTAINS(errors_of(job, "extends: loop.yaml"), "loop.yaml:1: pipelines extend each other");
  CHECK_CONTAINS(errors_of(job, "\nextends: absent.yaml"), "p.yaml:2: cannot read");
}

TEST_CASE("--set overrides options and inputs, and its mistakes name it") {
  const ToyJob job;
  engine::PipelineDocument document;
  document.load_text("readers: {count: {type: count}}\nsinks: {p: {type: print}}", "p.yaml");
  document.apply_override("p.file=a=b.txt");
  document.apply_override("p.inputs={second: count}");
  const engine::Pipeline pipeline = check_pipeline(document, job.registry);
  CHECK(pipeline.stages[1].options.text("file") == "a=b.txt");
  CHECK_CONTAINS(to_mermaid(pipeline), "s0 -->|second| s1");

  document.apply_override("cont.to=1");
  document.apply_override("count.to=x");
  CHECK_THROWS_WITH(check_pipeline(document, job.registry),
                    "--set cont.to=1: there is no stage 'cont'; did you mean 'count'?\n"
                    "--set count.to=x: stage 'count': option 'to' takes a whole number, not 'x'");
}

}  // namespace
}  // namespace tracemill::test
