// A sound plugin: a record type of its own, and a stage of each scope.
#include "tracemill/plugin.hpp"

namespace {

using namespace tracemill;

struct FileSize {
  Symbol name;
  std::int64_t bytes = 0;

  static RecordType describe() {
    return Describe<FileSize>("file_size")
        .column("name", &FileSize::name)
        .column("bytes", &FileSize::bytes);
  }
};

struct Reader {
  explicit Reader(Context& given) : context(given) {}

  void finish() const {
    if (context.capture().rank == context.options().integer("failing_rank")) {
      throw std::runtime_error("this rank displeases me");
    }
    std::vector<FileSize> sizes;
    for (const InputFile& file : context.capture().files) {
      sizes.push_back({context.symbols().intern(file.name), static_cast<std::int64_t>(file.size)});
    }
    context.emit(std::move(sizes));
  }

  Context& context;
};

struct Doubler {
  explicit Doubler(Context& /*context*/) {}

  Batch<FileSize> map(const Batch<FileSize>& sizes) const {
    std::vector<FileSize> doubled(sizes.begin(), sizes.end());
    for (FileSize& size : doubled) size.bytes *= 2;
    return doubled;
  }
};

struct Lister {
  explicit Lister(Context& context) : file(context.create_file("list.txt")) {}

  void take(const Batch<FileSize>& sizes) {
    for (const FileSize& size : sizes) {
      file.write(std::to_string(sizes.origin()->rank) + " " + std::string(size.name.view()) + " " +
                 std::to_string(size.bytes) + "\n");
    }
  }

  OutputFile& file;
};

void register_stages(Registry& registry) {
  registry.add<Reader>("file_sizes", Scope::capture, "Lists a capture's files.")
      .output<FileSize>("a row for each file")
      .option({.name = "failing_rank", .kind = OptionKind::integer, .fallback = "-1"});
  registry.add<Doubler>("double_sizes", Scope::batch, "Doubles each size.")
      .map("sizes", &Doubler::map, "any sizes")
      .output<FileSize>("the doubled sizes");
  registry.add<Lister>("list_sizes", Scope::job, "Writes list.txt.")
      .input("sizes", &Lister::take, "any sizes");
}

}  // namespace

TRACEMILL_PLUGIN(register_stages)
