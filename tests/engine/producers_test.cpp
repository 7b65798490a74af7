// Several producers on one port.

#include "tests/engine/toy_job.hpp"

namespace tracemill::test {
namespace {

/// Writes the values of `maybe`, then those of `surely`, on one line.
struct Gather {
  explicit Gather(Context& context) : file(context.create_file("values")) {}

  void take(const Batch<Number>& numbers) {
    for (const Number& number : numbers) file.write(std::to_string(number.value) + ' ');
  }

  OutputFile& file;
};

struct PassOn {
  explicit PassOn(Context& context) : context(context) {}

  void take(const Batch<Number>& numbers) { context.emit(numbers); }

  Context& context;
};

/// Sends one rank's numbers back to it.
struct OfRank : PassOn {
  using PassOn::PassOn;

  void pick(const Batch<Number>& numbers) {
    if (numbers.origin()->rank == context.options().integer("rank")) take(numbers);
  }
};

struct TwoProducers : ToyJob {
  TwoProducers() : ToyJob(3) {
    registry.add<Gather>("gather", Scope::capture, "")
        .input("maybe", &Gather::take, "", Need::optional)
        .input("surely", &Gather::take, "")
        .allow_job_scope();
    registry.add<PassOn>("odd_ranks", Scope::capture, "")
        .input("numbers", &PassOn::take, "")
        .output<Number>("")
        .only_if([](const Capture& capture) { return capture.rank % 2 == 1; });
    registry.add<OfRank>("of_rank", Scope::job, "")
        .input("numbers", &OfRank::pick, "")
        .output<Number>("")
        .option({.name = "rank", .kind = OptionKind::integer});
  }

  std::string gather(const std::string& settings) const {
    folder.remove("out");
    return problems_of(run(R"(
readers:
  one: {type: count, to: 1}
  three: {type: count}
  broken: {type: count, fail_at: 2, fail_rank: 0}
transforms:
  odd: {type: odd_ranks, inputs: broken}
  doubled: {type: double, inputs: [three, one]}
  first: {type: of_rank, rank: 0, inputs: one}
  second: {type: of_rank, rank: 1, inputs: three}
sinks: {g: {type: gather, )" +
                           settings + "}}"));
  }

  std::string values(int rank) const {
    const std::string file = "out/rank_" + std::to_string(rank) + "/values";
    return folder.exists(file) ? folder.read(file) : "none";
  }
};

TEST_CASE_FIXTURE(TwoProducers, "producers are taken in the order of their listing") {
  for (const std::uint64_t memory : {std::uint64_t{1} << 30, std::uint64_t{1}}) {
    settings.memory = memory;
    CHECK(gather("inputs: {surely: [three, one, doubled]}").empty());
    CHECK(values(1) == "1000 1001 1002 1000 2000 2002 2004 2000 ");
  }
}

TEST_CASE_FIXTURE(TwoProducers, "one producer's failure costs a required port, but no other") {
  CHECK_CONTAINS(gather("inputs: {surely: [one, broken]}"), "stage 'g' wrote nothing");
  CHECK(values(0) == "none");
  CHECK(values(2) == "2000 2000 2001 2002 ");

  CHECK(gather("inputs: {maybe: [broken, three], surely: one}") ==
        "rank 0: data, line 7: is on fire\n");
  CHECK(values(0) == "0 1 0 1 2 0 ");
}

TEST_CASE_FIXTURE(TwoProducers, "a producer that does not apply is empty, and its inputs idle") {
  CHECK(gather("inputs: {surely: [odd, one]}").empty());
  CHECK(values(0) == "0 ");
  CHECK(values(1) == "1000 1001 1002 1000 ");
}

TEST_CASE_FIXTURE(TwoProducers, "the job gets several producers' records in rank order") {
  CHECK(gather("scope: job, inputs: {surely: [odd, one]}").empty());
  CHECK(folder.read("out/values") == "0 1000 1001 1002 1000 2000 ");
}

TEST_CASE_FIXTURE(TwoProducers, "a revisit runs where any producer of a port has records") {
  CHECK(gather("scope: capture, inputs: {surely: [first, second]}").empty());
  CHECK(values(0) == "0 ");
  CHECK(values(1) == "1000 1001 1002 ");
  CHECK(values(2) == "none");

  CHECK(gather("inputs: {surely: [second, one]}").empty());
  CHECK(values(1) == "1000 1001 1002 1000 ");
  CHECK(values(2) == "2000 ");
}

struct AsksAboutSpans : PassOn {
  using PassOn::PassOn;

  void finish() { context.emit(std::vector<Number>{{context.spans_are_read() ? 1 : 0}}); }
};

TEST_CASE("a reader may leave out spans only if every stage that its records reach ignores them") {
  const auto answer_with = [](const std::string& more_sinks) {
    ToyJob job;
    job.registry.add<AsksAboutSpans>("asks", Scope::capture, "").output<Number>("");
    job.registry.add<PassOn>("pass_on", Scope::capture, "")
        .input("numbers", &PassOn::take, "")
        .ignoring_spans()
        .output<Number>("");
    job.registry.add<Gather>("gather", Scope::capture, "")
        .input("numbers", &Gather::take, "")
        .ignoring_spans();
    job.run(R"(
readers: {asks: {type: asks}}
transforms: {passed: {type: pass_on, inputs: [asks]}}
sinks:
  values: {type: gather, inputs: [passed]}
  )" + more_sinks);
    return job.folder.read("out/rank_0/values");
  };
  CHECK(answer_with("") == "0 ");
  CHECK(answer_with("other: {type: print, inputs: [asks], file: f}") == "1 ");
  CHECK(answer_with("other: {type: print, inputs: [passed], file: f}") == "1 ");
  CHECK(answer_with("other: {type: print, inputs: [passed], file: f, scope: job}") == "1 ");
}

}  // namespace
}  // namespace tracemill::test
