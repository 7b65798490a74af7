#include "engine/plugins/loader.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include "engine/data/record_types.hpp"
#include "tracemill/built_in.hpp"
#include "tracemill/discovery.hpp"
#include "tracemill/plugin.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

namespace fs = std::filesystem;

constexpr const char* path_variable = "TRACEMILL_PLUGIN_PATH";

[[noreturn]] void refuse(const std::string& file, std::string_view cause, std::string_view remedy) {
  throw UsageError(fmt::format("plugin {}: {}; {}", file, cause, remedy));
}

std::string rebuild_advice() {
  return fmt::format("rebuild it against tracemill {} with tracemill_add_plugin", version());
}

/// The dynamic loader maps a library without looking at its size, and dies of SIGBUS past the end.
bool is_cut_short(const std::string& file) {
  ElfW(Ehdr) header{};
  std::ifstream(file, std::ios::binary).read(reinterpret_cast<char*>(&header), sizeof header);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return false;
  return header.e_shoff + header.e_shnum * sizeof(ElfW(Shdr)) > fs::file_size(file);
}

void* open_library(const std::string& file) {
  if (!fs::is_regular_file(file)) refuse(file, "it is not a file", "give the path of a .so file");
  if (is_cut_short(file)) refuse(file, "it is cut short", "copy or build it again");

  // Binding now turns a missing symbol into a message, instead of a crash in the middle of a run.
  if (void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) return library;
  std::string_view cause = dlerror();
  if (cause.starts_with(file + ": ")) cause.remove_prefix(file.size() + 2);
  refuse(file, cause, "link the libraries that it needs, and " + rebuild_advice());
}

const TracemillPlugin& checked_entry(void* library, const std::string& file) {
  const auto entry =
      reinterpret_cast<decltype(&tracemill_plugin)>(dlsym(library, "tracemill_plugin"));
  const TracemillPlugin* plugin = entry != nullptr ? entry() : nullptr;
  if (plugin == nullptr) {
    refuse(file, "it has no entry point tracemill_plugin",
           "add TRACEMILL_PLUGIN(your_register_function) to one of its source files");
  }
  if (plugin->abi != TRACEMILL_PLUGIN_ABI) {
    refuse(file,
           fmt::format("it was built for plugin ABI {}, and this program has {}", plugin->abi,
                       TRACEMILL_PLUGIN_ABI),
           rebuild_advice());
  }
  if (std::string_view(plugin->toolchain) != TRACEMILL_TOOLCHAIN) {
    refuse(file, fmt::format("it was built for {}", plugin->toolchain),
           "rebuild it for " TRACEMILL_TOOLCHAIN ", as this program was");
  }
  return *plugin;
}

Registry stages_of(const TracemillPlugin& plugin, const std::string& file) {
  constexpr std::string_view remedy = "correct its registration function";
  Registry stages;
  stages.set_plugin(file);
  try {
    plugin.register_stages(stages);
  } catch (const std::exception& error) {
    refuse(file, fmt::format("registering its stages failed: {}", error.what()), remedy);
  } catch (...) {
    refuse(file, "registering its stages failed", remedy);
  }
  return stages;
}

/// Only plugins can clash. A plugin may use a name of tracemill's, since it may have had it first.
void refuse_clashes(const Registry& added, const Registry& known, const std::string& file) {
  Registry all = added;
  for (const StageType& other : known.types()) {
    if (other.plugin.empty()) continue;
    if (added.find(other.name) != nullptr) {
      refuse(file,
             fmt::format("the stage type '{}' is already defined by {}", other.name, other.plugin),
             "load only one of the two, or rename it");
    }
    all.add_type(other.name, other.scope, other.help) = other;
  }

  const std::vector<const RecordType*> all_types = record_types(all);
  for (const RecordType* own : record_types(added)) {
    for (const RecordType* other : all_types) {
      if (own->name != other->name || is_same_type(*own, *other)) continue;
      refuse(file, fmt::format("its record type '{}' differs from another of that name", own->name),
             "give it another name in describe()");
    }
  }
}

std::vector<std::string> libraries_in(const fs::path& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().extension() == ".so") files.push_back(entry.path());
  }
  if (error) {
    throw UsageError(fmt::format("cannot list {}: {}; correct its permissions or remove it from {}",
                                 folder.string(), error.message(), path_variable));
  }
  std::sort(files.begin(), files.end());
  return files;
}

}  // namespace

void Plugins::load(const std::string& file) {
  // Given a bare name, dlopen would search the library path.
  std::error_code error;
  const std::string path = fs::canonical(file, error);
  if (error) refuse(file, error.message(), "give the path of a .so file");

  void* const library = open_library(path);
  if (std::ranges::find(libraries_, library) != libraries_.end()) return;

  const Registry added = stages_of(checked_entry(library, path), path);
  refuse_clashes(added, *registry_, path);
  registry_->set_plugin(path);
  for (const StageType& stage : added.types()) {
    registry_->add_type(stage.name, stage.scope, stage.help) = stage;
  }
  registry_->set_plugin({});
  libraries_.push_back(library);
  files_.push_back(path);
}

void Plugins::load_from_environment() {
  const char* const entries = std::getenv(path_variable);
  if (entries == nullptr) return;
  for (const std::string_view text : split(entries, ':')) {
    if (text.empty()) continue;  // to the shell, the current folder
    const fs::path entry(text);
    if (entry.is_relative()) {
      throw UsageError(fmt::format(
          "{} lists '{}', which would load code from whatever folder is current; make it absolute",
          path_variable, text));
    }
    std::error_code ignored;
    const fs::file_status status = fs::status(entry, ignored);
    if (fs::is_directory(status)) {
      for (const std::string& file : libraries_in(entry)) load(file);
    } else if (status.type() != fs::file_type::not_found) {
      load(entry);
    }
  }
}

}  // namespace tracemill
