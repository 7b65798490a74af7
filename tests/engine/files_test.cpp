// What the engine does to files on the way in and on the way out.

#include <zlib.h>
#include <zstd.h>

#include "tests/engine/toy_job.hpp"

namespace tracemill::test {
namespace {

using namespace std::string_literals;

const std::string cat = "sinks: {cat: {type: cat}}";

std::string print_to(const std::string& file, int count = 1) {
  return "readers: {a: {type: count, to: " + std::to_string(count) +
         "}}\nsinks: {p: {type: print, inputs: a, file: '" + file + "'}}";
}

std::string gzip(const std::string& text) {
  const Folder folder;
  gzFile file = gzopen(folder.path("z").c_str(), "wb1");
  gzwrite(file, text.data(), text.size());
  gzclose(file);
  return folder.read("z");
}

std::string zstd(const std::string& text) {
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1));
  return packed;
}

std::string long_text() {
  std::string text;
  for (int line = 0; line < 300'000; ++line) text += std::to_string(line * 31) + '\n';
  return text;
}

TEST_CASE("compressed input is read whole, also in several members, and a cut is reported") {
  const std::string text = long_text();
  for (const auto compress : {gzip, zstd}) {
    const ToyJob job;
    const std::string packed = compress(text);
    job.folder.write("in/rank_0/data", packed + compress("more"));
    CHECK(job.run(cat).exit_status() == 0);
    CHECK((job.folder.read("out/rank_0/text") == text + "more"));

    job.folder.write("in/rank_0/data", packed.substr(0, packed.size() / 2));
    const auto report = job.run(cat);
    CHECK(report.exit_status() == 3);
    CHECK_CONTAINS(problems_of(report), "the compressed data is cut short; kept the first");
    const std::string kept = job.folder.read("out/rank_0/text");
    CHECK(kept.size() > text.size() / 3);
    CHECK(text.starts_with(kept));
  }
}

TEST_CASE("zeros after a compressed stream are padding, and anything else is damage") {
  for (const auto compress : {gzip, zstd}) {
    const ToyJob job;
    const std::string padded = compress("a") + std::string(2 << 20, '\0') + compress("b") + '\0';
    job.folder.write("in/rank_0/data", padded);
    CHECK(job.run(cat).exit_status() == 0);
    CHECK(job.folder.read("out/rank_0/text") == "ab");
    job.folder.write("in/rank_0/data", padded + "other bytes");
    CHECK_CONTAINS(problems_of(job.run(cat)), "is corrupt");
  }
}

TEST_CASE("a stream from zstd --long is read") {
  // A frame of unknown size with a window of 256 MiB, and one last raw block of two bytes.
  const ToyJob job;
  job.folder.write("in/rank_0/data", "\x28\xB5\x2F\xFD\x00\x90\x11\x00\x00ok"s);
  CHECK(problems_of(job.run(cat)) == "");
  CHECK(job.folder.read("out/rank_0/text") == "ok");
}

TEST_CASE("a compressed file may not expand without limit") {
  const ToyJob job;
  const std::string frame = zstd(std::string(16 << 20, '\0'));
  std::string bomb;
  for (int copy = 0; copy < 20; ++copy) bomb += frame;
  job.folder.write("in/rank_0/data", bomb);
  CHECK_CONTAINS(problems_of(job.run(cat)), "data: expands past 268.4 MB");
}

TEST_CASE("UTF-16 of either order becomes UTF-8") {
  const ToyJob job;
  for (const std::string& bytes :
       {"\xFF\xFE"
        "a\0b\0\x65\x6B\x3D\xD8\x00\xDE"s,
        "\xFE\xFF\0a\0b\x6B\x65\xD8\x3D\xDE\x00"s, "a\0b\0\x65\x6B\x3D\xD8\x00\xDE"s,
        gzip("\0a\0b\x6B\x65\xD8\x3D\xDE\x00"s)}) {
    job.folder.remove("out");
    job.folder.write("in/rank_0/data", bytes);
    CHECK(job.run(cat).exit_status() == 0);
    CHECK(job.folder.read("out/rank_0/text") == "ab步😀");
  }
  job.folder.write("in/rank_0/data",
                   "\xFF\xFE\x3D\xD8"
                   "a\0"s);
  CHECK_CONTAINS(problems_of(job.run(cat)), "a broken character was replaced");
  CHECK(job.folder.read("out/rank_0/text") == "\uFFFDa");
}

struct Rewriter {
  explicit Rewriter(Context& context) {
    const InputFile& file = context.capture().files.at(0);
    const Source& source = context.open(file);
    engine::File(file.path, engine::File::Mode::append).write("more");
    source.read_all();
  }
};

TEST_CASE("a file that changes under its reader is an error") {
  ToyJob job;
  job.registry.add<Rewriter>("rewriter", Scope::capture, "");
  CHECK_CONTAINS(problems_of(job.run("sinks: {r: {type: rewriter}}")),
                 "data: changed while it was being read");
}

TEST_CASE("someone else's file is replaced only with force") {
  ToyJob job;
  job.folder.write("out/rank_0/a.txt", "mine");
  CHECK_CONTAINS(problems_of(job.run(print_to("a.txt"))),
                 "a.txt exists and tracemill did not write it; pass --force to replace it");
  CHECK(job.folder.read("out/rank_0/a.txt") == "mine");
  job.settings.force = true;
  CHECK(job.run(print_to("a.txt")).exit_status() == 0);
  CHECK(job.folder.read("out/rank_0/a.txt") == "0 even\n");
}

TEST_CASE("a rerun removes its own stale files, of the stages and captures that it runs") {
  ToyJob job(3);
  job.run(cat);
  job.run(print_to("old/a.txt"));
  job.folder.write("out/rank_0/notes.txt", "mine");
  job.folder.write("out/rank_1/old/a.txt", "edited, so mine");
  job.settings.ranks = "0-1";
  job.run(print_to("old/a.txt", 0));
  CHECK(job.folder.list("out") ==
        std::vector<std::string>{"rank_0/notes.txt", "rank_0/text", "rank_1/old/a.txt",
                                 "rank_1/text", "rank_2/old/a.txt", "rank_2/text", "summary.json"});
  CHECK_FALSE(job.folder.exists("out/rank_0/old"));
}

TEST_CASE("a stage cannot write outside OUT, or over another stage's file") {
  const ToyJob job;
  CHECK_CONTAINS(problems_of(job.run(print_to("../../a"))),
                 "is not a path inside the output folder");
  CHECK_CONTAINS(problems_of(job.run("sinks: {a: {type: cat}, b: {type: cat}}")),
                 "rank_0/text is also written by stage");
}

TEST_CASE("runs exclude each other, and shards only their own index") {
  const Folder folder;
  const auto open = [&](std::optional<int> shard) {
    return engine::OutputFolder(folder.path(), shard, false);
  };
  {
    const auto run = open({});
    CHECK_THROWS_WITH(open({}), doctest::Contains("is locked by another run"));
    CHECK_THROWS_WITH(open(0), doctest::Contains("is locked by another run"));
  }
  const auto first = open(0);
  const auto second = open(1);
  CHECK_THROWS_WITH(open(1), doctest::Contains("is locked by another run of shard 1"));
  CHECK_THROWS_WITH(open({}), doctest::Contains("is locked by another run"));
}

TEST_CASE("another program's cache is named when the results beside it change") {
  ToyJob job(2);
  job.settings.foreign_caches = {{"seen.db", "Viewer"}};
  job.settings.force = true;
  job.run(print_to("data/a.txt"));
  job.folder.write("out/rank_1/data/seen.db", "");
  CHECK(problems_of(job.run(print_to("data/a.txt"))) == "");
  for (const int count : {2, 0}) {
    const auto report = job.run(print_to("data/a.txt", count));
    CHECK(report.exit_status() == 0);
    CHECK(problems_of(report) ==
          "rank_1/data/seen.db: the results beside it have changed, and Viewer shows the old ones "
          "until you delete this file from OUT\n");
  }
  CHECK(job.folder.exists("out/rank_1/data/seen.db"));
}

}  // namespace
}  // namespace tracemill::test
