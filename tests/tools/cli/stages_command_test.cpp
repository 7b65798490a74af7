#include "tests/support/check.hpp"
#include "tests/support/command.hpp"

namespace tracemill::test {
namespace {

TEST_CASE("stages lists every type, plugins included") {
  const Finished listed =
      run_tracemill({"stages", "--plugin", built_file("fixture_plugins/file_sizes.so")});
  CHECK(listed.status == 0);
  CHECK_CONTAINS(listed.out, "Lists a capture's files. (plugin)");
  CHECK(listed.out.find("\n  file_sizes ") < listed.out.find("\nTransforms\n"));
  CHECK(listed.out.find("\nTransforms\n") < listed.out.find("\n  filter "));
  CHECK(listed.out.find("\n  filter ") < listed.out.find("\nSinks\n"));
}

TEST_CASE("stages TYPE shows options, ports and columns") {
  const std::string plugin = built_file("fixture_plugins/file_sizes.so");
  const std::string reader = run_tracemill({"stages", "file_sizes", "--plugin", plugin}).out;
  CHECK_CONTAINS(reader, "Options\n  failing_rank  integer, default -1\n");
  CHECK_CONTAINS(reader, "Output: a row for each file (file_size)\n");
  CHECK_CONTAINS(reader, "Columns\n  name   text\n  bytes  integer\n");

  const std::string filter = run_tracemill({"stages", "filter"}).out;
  CHECK_CONTAINS(filter, "Scope: batch, or job with `scope: job`\n");
  CHECK_CONTAINS(filter, "Inputs\n  rows  any type  any rows\n");
}

TEST_CASE("a type's former name finds it, and is shown with it") {
  const std::string entry = run_tracemill({"stages", "trace_viewer"}).out;
  CHECK(entry.starts_with("trace_writer: "));
  CHECK_CONTAINS(entry, "Former name, still accepted: trace_viewer\n");
  CHECK_CONTAINS(run_tracemill({"stages", "--markdown"}).out, "accepted: `trace_viewer`.");
  CHECK_FALSE(run_tracemill({"stages"}).says("trace_viewer"));
}

TEST_CASE("stages suggests the nearest type") {
  const Finished finished = run_tracemill({"stages", "fliter"});
  CHECK(finished.status == 2);
  CHECK_CONTAINS(finished.err, "there is no stage type 'fliter'; did you mean 'filter'?");
}

TEST_CASE("the Markdown reference links ports to columns") {
  const std::string plugin = built_file("fixture_plugins/file_sizes.so");
  const std::string page = run_tracemill({"stages", "--markdown", "--plugin", plugin}).out;
  CHECK_CONTAINS(page, "| `sizes` | [file_size](#file_size-rows) | any sizes |\n");
  CHECK_CONTAINS(page, "### file_size rows\n\n| Column | Kind | Meaning |\n");
}

TEST_CASE("new-plugin names the project after its folder") {
  const Folder folder;
  const auto name_for = [&](const std::string& name) {
    REQUIRE(run_tracemill({"new-plugin", folder.path(name)}).status == 0);
    const std::string readme = folder.read(name + "/README.md");
    return readme.substr(0, readme.find('\n'));
  };
  CHECK(name_for("deep/Core-Times/") == "# core_times");
  CHECK_CONTAINS(folder.read("deep/Core-Times/core_times.cpp"), "(\"core_times\", Scope::capture");
  CHECK(name_for("filter") == "# filter_plugin");
  CHECK(name_for("test") == "# test_plugin");
  CHECK(name_for("插件") == "# my_plugin");
}

TEST_CASE("new-plugin overwrites nothing") {
  const Folder folder;
  folder.write("mine/test.cpp", "precious");
  const Finished finished = run_tracemill({"new-plugin", folder.path("mine")});
  CHECK(finished.status == 2);
  CHECK_CONTAINS(finished.err, "test.cpp exists already; choose a new folder");
  CHECK(folder.list("mine") == std::vector<std::string>{"test.cpp"});
  CHECK(folder.read("mine/test.cpp") == "precious");
}

}  // namespace
}  // namespace tracemill::test
