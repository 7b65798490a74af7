#include "engine/plugins/loader.hpp"

#include <cstdlib>
#include <filesystem>

#include "tests/support/check.hpp"
#include "tests/support/command.hpp"
#include "tracemill/discovery.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::test {
namespace {

namespace fs = std::filesystem;

std::string fixture(const std::string& name) {
  return fs::canonical(built_file("fixture_plugins/" + name + ".so"));
}

struct Loading {
  Registry registry;
  Plugins plugins{registry};
  Folder folder;

  std::string copy_of_sound_plugin(std::string_view name) const {
    fs::copy_file(fixture("file_sizes"), folder.path(name));
    return fs::canonical(folder.path(name));
  }

  std::string refusal(const std::string& file) {
    try {
      plugins.load(file);
    } catch (const UsageError& error) {
      return error.what();
    }
    return "loaded";
  }

  void load_with_path(const std::string& path) {
    struct Restore {
      ~Restore() { unsetenv("TRACEMILL_PLUGIN_PATH"); }
    } restore;
    setenv("TRACEMILL_PLUGIN_PATH", path.c_str(), 1);
    plugins.load_from_environment();
  }
};

TEST_CASE_FIXTURE(Loading, "a plugin loads once, under whatever name") {
  fs::create_symlink(fixture("file_sizes"), folder.path("link.so"));
  plugins.load(fs::relative(fixture("file_sizes")));
  plugins.load(folder.path("link.so"));
  CHECK(plugins.files() == std::vector{fixture("file_sizes")});
  CHECK(registry.types().size() == 3);
  CHECK(registry.find("file_sizes")->plugin == fixture("file_sizes"));
}

TEST_CASE_FIXTURE(Loading, "a faulty plugin is refused whole, with the cause and the remedy") {
  plugins.load(fixture("file_sizes"));
  const std::vector<std::pair<std::string, std::string>> cases{
      {"no_entry", "it has no entry point tracemill_plugin; add TRACEMILL_PLUGIN("},
      {"wrong_abi", "it was built for plugin ABI 999, and this program has 1; rebuild it against"},
      {"wrong_toolchain", "it was built for libc++; rebuild it for libstdc++"},
      {"missing_symbol", "undefined symbol: _Z15defined_nowherev; link the libraries"},
      {"taken_record", "its record type 'file_size' differs from another of that name; give it"},
      {"throwing", "registering its stages failed: no licence; correct"},
  };
  for (const auto& [name, message] : cases) {
    CHECK_CONTAINS(refusal(fixture(name)), "plugin " + fixture(name) + ": " + message);
  }
  CHECK(registry.find("innocent") == nullptr);
  CHECK(plugins.files().size() == 1);
}

TEST_CASE_FIXTURE(Loading, "two plugins with one stage type are both named") {
  plugins.load(fixture("file_sizes"));
  const std::string copy = copy_of_sound_plugin("copy.so");
  CHECK(refusal(copy) == "plugin " + copy + ": the stage type 'file_sizes' is already defined by " +
                             fixture("file_sizes") + "; load only one of the two, or rename it");
}

TEST_CASE_FIXTURE(Loading, "a plugin's type hides a built-in one, but not from its other names") {
  const StageType* built_in = &registry.add_type("file_sizes", Scope::job, "");
  registry.add_alias("sizes", "file_sizes");
  registry.add_alias("lengths", "sizes");
  CHECK(registry.find("lengths") == built_in);
  CHECK_THROWS_WITH(registry.add_alias("a", "b"), "there is no stage type 'b' to alias");
  CHECK_THROWS_WITH(registry.add_type("sizes", Scope::job, ""),
                    "the stage type 'sizes' is already defined by tracemill");

  plugins.load(fixture("file_sizes"));
  CHECK(registry.find("file_sizes")->plugin == fixture("file_sizes"));
  CHECK(registry.find("builtin-file_sizes") == built_in);
  CHECK(registry.find("sizes") == built_in);
  CHECK(registry.find("builtin-list_sizes") == nullptr);
}

TEST_CASE_FIXTURE(Loading, "what is no library is refused") {
  CHECK_CONTAINS(refusal("libm.so.6"), "plugin libm.so.6: No such file or directory");
  CHECK_CONTAINS(refusal(folder.path()), "it is not a file");
  CHECK_CONTAINS(refusal(folder.write("text.so", "hello")), "text.so: file too short");
  const std::string cut = copy_of_sound_plugin("cut.so");
  fs::resize_file(cut, 5'000);
  CHECK_CONTAINS(refusal(cut), "cut.so: it is cut short; copy or build it again");
}

TEST_CASE_FIXTURE(Loading, "the plugin path lists folders and files") {
  const std::string copy = copy_of_sound_plugin("sizes.so");
  folder.write("notes.txt", "no plugin");
  SUBCASE("a folder") {
    load_with_path(folder.path("absent") + ":" + folder.path());
  }
  SUBCASE("a file") {
    load_with_path(copy);
  }
  CHECK(plugins.files() == std::vector{copy});
}

TEST_CASE_FIXTURE(Loading, "the plugin path never means the current folder") {
  copy_of_sound_plugin("sizes.so");
  const fs::path before = fs::current_path();
  fs::current_path(folder.path());
  CHECK_NOTHROW(load_with_path("::"));
  CHECK_THROWS_WITH_AS(load_with_path("."),
                       "TRACEMILL_PLUGIN_PATH lists '.', which would load code from whatever "
                       "folder is current; make it absolute",
                       UsageError);
  fs::current_path(before);
  CHECK(plugins.files().empty());
}

}  // namespace
}  // namespace tracemill::test
