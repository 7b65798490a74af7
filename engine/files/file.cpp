#include "engine/files/file.hpp"

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/fs.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tracemill::engine {
namespace {

namespace fs = std::filesystem;

FileStamp stamp_from(const struct stat& status) {
  return {static_cast<std::uint64_t>(status.st_size),
          status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

int flags_for(File::Mode mode) {
  // Without O_NONBLOCK, opening a FIFO that has an input's name would hang the run.
  if (mode == File::Mode::read) return O_RDONLY | O_NONBLOCK;
  return O_RDWR | O_CREAT | (mode == File::Mode::append ? O_APPEND : O_TRUNC);
}

}  // namespace

File::File(const std::string& path, Mode mode, std::string shown_as) : name_(std::move(shown_as)) {
  if (name_.empty()) name_ = path;
  descriptor_ = ::open(path.c_str(), flags_for(mode) | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail(mode == Mode::read ? "read" : "write");
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (is_open()) ::close(descriptor_);
}

void File::fail(std::string_view action) const {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(),
                          fmt::format("cannot {} {}", action, name_));
}

FileStamp File::stamp() const {
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0) fail("examine");
  return stamp_from(status);
}

std::size_t File::read_at(std::uint64_t offset, std::span<char> buffer) const {
  std::size_t filled = 0;
  while (filled < buffer.size()) {
    const ssize_t count = ::pread(descriptor_, buffer.data() + filled, buffer.size() - filled,
                                  static_cast<off_t>(offset + filled));
    if (count == 0) break;
    if (count > 0) filled += count;
    if (count < 0 && errno != EINTR) fail("read");
  }
  return filled;
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count > 0) bytes.remove_prefix(count);
    if (count < 0 && errno != EINTR) fail("write");
  }
}

bool File::clone(const File& original) {
  return ::ioctl(descriptor_, FICLONE, original.descriptor_) == 0;
}

void* File::map(std::size_t size) {
  // Or a full disk would show as a SIGBUS, at whichever instruction first touched a page.
  errno = ::posix_fallocate(descriptor_, 0, static_cast<off_t>(size));
  if (errno != 0) fail("write");
  void* const bytes = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
  if (bytes == MAP_FAILED && errno != ENODEV) fail("write");
  return bytes == MAP_FAILED ? nullptr : bytes;
}

bool File::try_lock(bool shared) {
  if (::flock(descriptor_, (shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) fail("lock");
  return false;
}

void File::close() {
  if (is_open() && ::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) fail("write");
}

bool is_out_of_descriptors(const std::system_error& error) {
  return error.code() == std::errc::too_many_files_open ||
         error.code() == std::errc::too_many_files_open_in_system;
}

std::optional<FileStamp> stamp_of(const std::string& path) {
  struct stat status {};
  if (::lstat(path.c_str(), &status) != 0) return std::nullopt;
  return stamp_from(status);
}

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code absent;
  return fs::equivalent(a, b, absent);
}

std::string read_file(const std::string& path) {
  const File file(path, File::Mode::read);
  std::string bytes(file.stamp().size, '\0');
  bytes.resize(file.read_at(0, bytes));
  return bytes;
}

void move_into_place(const std::string& from, const std::string& to) {
  if (::rename(from.c_str(), to.c_str()) == 0) return;
  make_folders(fs::path(to).parent_path());
  std::error_code error;
  fs::rename(from, to, error);
  if (error == std::errc::cross_device_link) {
    // A mount or a link inside OUT: get the bytes to that file system first.
    const std::string beside = to + ".tracemill-partial";
    fs::copy_file(from, beside, fs::copy_options::overwrite_existing, error);
    if (!error) fs::rename(beside, to, error);
    remove_quietly(error ? beside : from);
  }
  if (error) throw std::system_error(error, "cannot write " + to);
}

void make_folders(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw std::system_error(error, "cannot create " + path);
}

std::vector<std::string> list_folder(const std::string& path) {
  std::vector<std::string> paths;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(path, error)) paths.push_back(entry.path());
  if (error && error != std::errc::no_such_file_or_directory &&
      error != std::errc::not_a_directory) {
    throw std::system_error(error, "cannot list " + path);
  }
  std::ranges::sort(paths);
  return paths;
}

void remove_quietly(const std::string& path) noexcept {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

std::string absolute_path(const std::string& path) {
  return fs::absolute(path);
}

}  // namespace tracemill::engine
