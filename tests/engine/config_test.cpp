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

/// "consumer.port<producer" for each wire, in the order in which they are taken.
std::string wires_of(const engine::Pipeline& pipeline) {
  std::vector<std::string> wires;
  for (const engine::PipelineStage& stage : pipeline.stages) {
    for (const engine::Wire& wire : stage.wires) {
      wires.push_back(stage.name + '.' + stage.type->inputs[wire.port].name + '<' +
                      pipeline.stages[wire.producer].name);
    }
  }
  return join(wires, " ");
}

TEST_CASE("an inherited port gains and loses producers") {
  const ToyJob job;
  job.folder.write("base.yaml", R"(
readers: {a: {type: count}, b: {type: count}, c: {type: count}}
sinks: {p: {type: print, inputs: [a, b]}}
)");
  job.folder.write("more.yaml", "extends: base.yaml\nsinks: {p: {inputs+: {first: c}}}");
  const auto wires = [&](const std::string& yaml) {
    return wires_of(job.check("extends: more.yaml\n" + yaml));
  };
  CHECK(wires("") == "p.first<a p.first<c p.second<b");
  CHECK(wires("sinks: {p: {inputs+: [a, c], inputs-: {first: a}}}") ==
        "p.first<c p.second<b p.second<a p.second<c");
  CHECK(wires("sinks: {p: {inputs: [b]}}") == "p.second<b");
  CHECK(wires("readers: {a: null}") == "p.first<c p.second<b");
  CHECK(wires("readers: {a: null, c: null}") == "p.second<b");

  engine::PipelineDocument document;
  document.load(job.folder.path("base.yaml"));
  document.apply_override("p.inputs+={first: [b, c]}");
  document.apply_override("p.inputs-={first: a}");
  CHECK(wires_of(check_pipeline(document, job.registry)) == "p.first<b p.first<c p.second<b");

  const auto errors = [&](const std::string& yaml) {
    return errors_of(job, "extends: base.yaml\n" + yaml);
  };
  CHECK(errors("sinks: {p: {inputs-: a}}") ==
        "p.yaml:2: stage 'p': 'a' does not feed the input 'second', so cannot be dropped\n");
  CHECK_CONTAINS(errors("sinks: {p: {inputs+: b}}"), "'b' feeds the input 'second' twice");
  CHECK_CONTAINS(errors("sinks: {p: {inputs-: b}}"), "the input 'second' is required");
  CHECK_CONTAINS(errors("sinks: {p: {inputs+: {frist: c}}}"), "did you mean 'first'?");
  CHECK_CONTAINS(errors("readers: {b: null}"), "there is no stage 'b' to take input from");
  CHECK_CONTAINS(errors("readers: {c: null}\nsinks: {p: {inputs+: c}}"), "there is no stage 'c'");
}

TEST_CASE("a port for any rows takes several producers only of one record type") {
  ToyJob job;
  job.registry.add<Idle>("other", Scope::capture, "").output<Other>("");
  job.registry.add<Idle>("table", Scope::capture, "").output_table("");
  const std::string stages = R"(
readers: {a: {type: count}, b: {type: other}, c: {type: table}, d: {type: table}}
sinks: {p: {type: print, inputs: {second: )";
  CHECK_CONTAINS(errors_of(job, stages + "[a, b]}}}"),
                 "one record type, which 'a' and 'b' are not");
  CHECK_CONTAINS(errors_of(job, stages + "[c, d]}}}"),
                 "one record type, which 'c' and 'd' are not");
}

TEST_CASE("a stage that a stock pipeline gained later makes way for the user's") {
  const ToyJob job;
  job.folder.write("stock.yaml", R"(
replaceable: [old, out]
readers: {old: {type: count}}
transforms: {young: {type: double, inputs: old}}
sinks: {out: {type: print, inputs: {first: young, second: old}}}
)");
  const std::string own =
      "readers: {young: {type: count}}\nsinks: {p: {type: print, inputs: young}}";
  const engine::Pipeline beside = job.check("extends: stock.yaml\n" + own);
  CHECK(wires_of(beside) ==
        "builtin-young.numbers<old out.first<builtin-young out.second<old p.second<young");
  REQUIRE(beside.warnings.size() == 1);
  CHECK_CONTAINS(beside.warnings[0], "p.yaml:2: stage 'young' does not replace the built-in stage");

  job.folder.write("own.yaml", own);
  CHECK(wires_of(job.check("extends: [own.yaml, stock.yaml]")) ==
        "p.second<young builtin-young.numbers<old out.first<builtin-young out.second<old");

  const auto wires = [&](const std::string& yaml) {
    const engine::Pipeline pipeline = job.check("extends: stock.yaml\n" + yaml);
    CHECK(pipeline.warnings.empty());
    return wires_of(pipeline);
  };
  CHECK(wires("readers: {builtin-young: {type: count}}") == "out.first<young out.second<old");
  CHECK(wires("readers: {a: {type: count}, old: {type: double, inputs: a}}") ==
        "old.numbers<a young.numbers<old out.first<young out.second<old");
  CHECK(wires("transforms: {young: null}") == "out.second<old");
  CHECK(wires("readers: {old: null, a: {type: count}}\n"
              "sinks: {out: {inputs-: old, inputs+: a}}") == "out.second<a");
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
