// Built against the first release's headers, with a stage type whose name tracemill took later, and
// a record type named like one of tracemill's.
#include "tracemill/plugin.hpp"

namespace {

using namespace tracemill;

struct Remark {
  std::int64_t rank_squared = 0;
  std::int64_t unlisted = 0;

  static RecordType describe() {
    return Describe<Remark>("kernel").column("rank_squared", &Remark::rank_squared);
  }
};

struct Remarker {
  explicit Remarker(Context& context) {
    const std::int64_t rank = context.capture().rank;
    context.emit(std::vector<Remark>{{rank * rank, 1}});
  }
};

struct RemarkWriter {
  explicit RemarkWriter(Context& context) : file(context.create_file("remarks.txt")) {}

  void take(const Batch<Remark>& remarks) {
    for (const Remark& remark : remarks) file.write(std::to_string(remark.rank_squared) + '\n');
  }

  OutputFile& file;
};

void register_stages(Registry& registry) {
  registry.add<Remarker>("remarks", Scope::capture, "Squares the rank.").output<Remark>("one row");
  registry.add<RemarkWriter>("trace_writer", Scope::job, "Writes remarks.txt.")
      .input("remarks", &RemarkWriter::take, "any remarks");
}

}  // namespace

TRACEMILL_PLUGIN(register_stages)
