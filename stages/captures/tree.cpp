#include "stages/captures/tree.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <memory>
#include <set>
#include <system_error>
#include <tuple>

#include <dirent.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "stages/captures/file_name.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/discovery.hpp"
#include "tracemill/text.hpp"

namespace tracemill::captures {
namespace {

std::string last_error() {
  return std::generic_category().message(errno);
}

bool is_within(std::string_view path, const std::string& folder) {
  return path == folder || folder == "/" || path.starts_with(folder + '/');
}

bool is_folder(const std::string& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

/// Some network file systems leave the type out of a listing.
unsigned type_of(const dirent& entry, const std::string& folder) {
  if (entry.d_type != DT_UNKNOWN) return entry.d_type;
  struct stat status {};
  if (::lstat((folder + '/' + entry.d_name).c_str(), &status) != 0) return DT_UNKNOWN;
  return IFTODT(status.st_mode);
}

std::string resolve_input(const std::string& input) {
  std::string path = real_path(input);
  if (path.empty()) {
    throw std::runtime_error(fmt::format("cannot read the input {}: {}", input, last_error()));
  }
  if (!is_folder(path)) {
    if (!archive_stem(input).empty()) {
      throw UsageError(
          fmt::format("the input {} is an archive; unpack it, and give the folder", input));
    }
    throw UsageError(fmt::format(
        "the input {} is not a folder; give a capture's folder, or any folder above it", input));
  }
  // The results do not say whose they are. The folder above them does.
  if (base_name(path) == results_folder) return real_path(path + "/..");
  return path;
}

class Walker {
 public:
  explicit Walker(const std::string& output_folder) : output_(real_path(output_folder)) {}

  std::list<Folder> walk(std::vector<std::string> inputs) {
    inputs_ = std::move(inputs);
    std::sort(inputs_.begin(), inputs_.end());  // a folder before those in it
    std::list<Folder> roots;
    for (const std::string& path : inputs_) {
      if (!seen_.insert(path).second) continue;
      list(roots.emplace_back(Folder{.name = std::string(base_name(path)), .path = path}), path);
    }
    while (!links_.empty()) follow(std::exchange(links_, {}));
    return roots;
  }

 private:
  struct Link {
    Folder* parent;
    std::string name;
    std::string target;
  };

  void list(Folder& folder, const std::string& real) {
    folder.is_output = real == output_;
    for (const std::string& name : read_entries(folder)) {
      enter(folder, name, fmt::format("{}/{}", real, name));
    }
  }

  /// Returns the names of the folders, so that this one is closed before they are opened.
  std::vector<std::string> read_entries(Folder& folder) {
    std::vector<std::string> children;
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(folder.path.c_str()), ::closedir);
    while (listing) {
      errno = 0;
      const dirent* entry = ::readdir(listing.get());
      if (entry == nullptr) break;
      const std::string_view name = entry->d_name;
      if (name == state_folder_name) folder.is_output = true;
      if (name.starts_with('.') || name == "lost+found") continue;
      const unsigned type = type_of(*entry, folder.path);
      if (type == DT_DIR) {
        children.emplace_back(name);
      } else if (type == DT_LNK) {
        add_link(folder, std::string(name));
      } else {
        folder.files.emplace_back(name);
      }
    }
    // That is no fault of the folder's, and would leave out captures at random.
    if (errno == EMFILE || errno == ENFILE) {
      throw std::system_error(errno, std::generic_category(), "cannot list " + folder.path);
    }
    if (errno != 0) folder.error = last_error();
    std::sort(folder.files.begin(), folder.files.end(), natural_less);
    std::sort(folder.dead_links.begin(), folder.dead_links.end(), natural_less);
    std::sort(children.begin(), children.end(), natural_less);
    return children;
  }

  void add_link(Folder& folder, std::string name) {
    std::string target = real_path(folder.path + '/' + name);
    if (target.empty()) {
      folder.dead_links.push_back(std::move(name));
    } else if (is_folder(target)) {
      links_.push_back({&folder, std::move(name), std::move(target)});
    } else {
      folder.files.push_back(std::move(name));
    }
  }

  void enter(Folder& parent, const std::string& name, const std::string& real) {
    if (real == output_ || !seen_.insert(real).second) return;
    auto place = parent.folders.end();
    while (place != parent.folders.begin() && natural_less(name, std::prev(place)->name)) --place;
    list(*parent.folders.insert(place, {.name = name, .path = parent.path + '/' + name}), real);
  }

  /// Of several links to one folder, the one named after it wins over `latest`.
  void follow(std::vector<Link> links) {
    const auto order = [](const Link& link) {
      return std::tuple<const std::string&, bool, const std::string&, const std::string&>(
          link.target, link.name != base_name(link.target), link.parent->path, link.name);
    };
    std::sort(links.begin(), links.end(),
              [&](const Link& a, const Link& b) { return order(a) < order(b); });
    for (const Link& link : links) {
      const bool leads_back = std::any_of(inputs_.begin(), inputs_.end(), [&](const auto& input) {
        return is_within(input, link.target);
      });
      if (!leads_back) enter(*link.parent, link.name, link.target);
    }
  }

  std::string output_;
  std::vector<std::string> inputs_;
  std::set<std::string> seen_;
  std::vector<Link> links_;
};

}  // namespace

const Folder* Folder::child(std::string_view child_name) const {
  for (const Folder& folder : folders) {
    if (folder.name == child_name) return &folder;
  }
  return nullptr;
}

std::list<Folder> walk(std::span<const std::string> inputs, const std::string& output_folder) {
  std::vector<std::string> paths;
  for (const std::string& input : inputs) paths.push_back(resolve_input(input));
  return Walker(output_folder).walk(std::move(paths));
}

std::string real_path(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> real(::realpath(path.c_str(), nullptr), std::free);
  return real ? real.get() : "";
}

std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace tracemill::captures
