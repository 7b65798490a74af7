#include "tracemill/span_store.hpp"

#include "tests/support/check.hpp"
#include "tracemill/testing.hpp"

namespace tracemill {
namespace {

struct Noted {
  int number = 0;
  Span note;

  static RecordType describe() { return Describe<Noted>("noted").column("number", &Noted::number); }
};

/// Reads 20 batches of 10 records at once. Those with odd numbers have a note.
class NotedReader {
 public:
  explicit NotedReader(Context& context) : context_(context), store_(context, "notes") {}

  void finish() {
    for (int first = 0; first < 200; first += 10) {
      context_.defer([this, first] { return read(first); },
                     [this](std::vector<Noted> records) { context_.emit(std::move(records)); });
    }
  }

 private:
  std::vector<Noted> read(int first) {
    std::vector<Noted> records;
    SpanTexts texts;
    for (int number = first; number < first + 10; ++number) {
      if (number % 2 == 1) texts.add(records.size(), "note " + std::to_string(number));
      records.push_back({.number = number});
    }
    store_.attach(texts, records, &Noted::note);
    return records;
  }

  Context& context_;
  SpanStore store_;
};

void register_noted_reader(Registry& registry) {
  registry.add<NotedReader>("noted", Scope::capture, "Makes records.").output<Noted>("records");
}

TEST_CASE("a span store gives each record its own text, from any thread") {
  StageTest test(register_noted_reader, "noted");
  const std::vector<Noted> records = test.threads(4).run().records<Noted>();
  REQUIRE(records.size() == 200);
  SpanReader read;
  for (const Noted& record : records) {
    const bool has_note = record.number % 2 == 1;
    CHECK(record.note.empty() != has_note);
    CHECK(read(record.note) == (has_note ? "note " + std::to_string(record.number) : ""));
  }
}

TEST_CASE("a text too long for a span is refused, not cut") {
  SpanTexts texts;
  CHECK_THROWS_WITH(texts.add(0, std::string(Span::max_size + 1, 'x')),
                    "a record has 16.8 MB of text, and the limit is 16 MiB");
}

}  // namespace
}  // namespace tracemill
