#include "tests/support/folder.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

namespace tracemill::test {

namespace fs = std::filesystem;

Folder::Folder() : root_(fs::temp_directory_path() / "tracemill-test-XXXXXX") {
  if (mkdtemp(root_.data()) == nullptr) throw std::runtime_error("cannot create " + root_);
}

Folder::~Folder() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

std::string Folder::path(std::string_view name) const {
  return name.empty() ? root_ : root_ + '/' + std::string(name);
}

std::string Folder::write(std::string_view name, std::string_view content) const {
  fs::create_directories(fs::path(path(name)).parent_path());
  if (!(std::ofstream(path(name), std::ios::binary) << content << std::flush)) {
    throw std::runtime_error("cannot write " + path(name));
  }
  return path(name);
}

std::string Folder::read(std::string_view name) const {
  const std::ifstream file(path(name), std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path(name));
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

bool Folder::exists(std::string_view name) const {
  return fs::exists(path(name));
}

void Folder::remove(std::string_view name) const {
  fs::remove_all(path(name));
}

std::vector<std::string> Folder::list(std::string_view name) const {
  std::vector<std::string> files;
  if (!exists(name)) return files;
  for (auto at = fs::recursive_directory_iterator(path(name)); at != fs::end(at); ++at) {
    if (at->path().filename() == ".tracemill") at.disable_recursion_pending();
    if (at->is_regular_file()) files.push_back(at->path().lexically_relative(path(name)));
  }
  std::sort(files.begin(), files.end());
  return files;
}

std::vector<std::string> Folder::differences(std::string_view a, std::string_view b) const {
  std::set<std::string> names;
  for (const std::string_view side : {a, b}) {
    for (const std::string& name : list(side)) names.insert(name);
  }
  std::vector<std::string> different;
  for (const std::string& name : names) {
    const std::string in_a = fs::path(a) / name;
    const std::string in_b = fs::path(b) / name;
    if (!exists(in_a) || !exists(in_b) || read(in_a) != read(in_b)) different.push_back(name);
  }
  return different;
}

}  // namespace tracemill::test
