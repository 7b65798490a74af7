#include "stages/database/source_vfs.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <exception>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/core.h>
#include <sqlite3.h>

namespace tracemill::database {
namespace {

/// SQLite asks for a page at a time, and each read of a Source costs several system calls.
class ReadAhead {
 public:
  explicit ReadAhead(const Source* source) : source_(source) {}

  /// Some bytes from `offset` on, which must lie in the source.
  std::string_view from(std::uint64_t offset) {
    Window* window =
        std::ranges::find_if(windows_, [&](const Window& one) { return one.reaches(offset, 0); });
    if (window == windows_.end()) window = fill(offset);
    std::rotate(windows_.begin(), window, window + 1);
    return std::string_view(windows_.front().bytes).substr(offset - windows_.front().start);
  }

 private:
  static constexpr std::uint64_t least_read = 4 * 1024;
  static constexpr std::uint64_t most_read = 128 * 1024;
  static constexpr std::uint64_t nowhere = UINT64_MAX;

  struct Window {
    std::uint64_t start = nowhere;
    std::string bytes;

    bool reaches(std::uint64_t offset, std::uint64_t slack) const {
      return offset >= start && offset - start < bytes.size() + slack;
    }
  };

  /// Reads grow while a scan goes on, though it skips a few pages. A look at one row stays small.
  Window* fill(std::uint64_t offset) {
    Window* window = std::ranges::find_if(
        windows_, [&](const Window& one) { return one.reaches(offset, 4 * least_read); });
    const bool goes_on = window != windows_.end();
    if (!goes_on) --window;
    const std::uint64_t size =
        goes_on ? std::clamp<std::uint64_t>(2 * window->bytes.size(), least_read, most_read)
                : least_read;
    const std::uint64_t start = offset - offset % least_read;
    window->start = nowhere;
    window->bytes.resize(std::min(size, source_->size() - start));
    if (source_->read(start, window->bytes) < window->bytes.size()) {
      throw InputError({source_->name()}, "shrank while it was being read");
    }
    window->start = start;
    return window;
  }

  const Source* source_;
  std::array<Window, 4> windows_;  // the latest used first
};

/// A source as SQLite sees it, with the blocks that it has written laid over it.
class FileImage {
 public:
  explicit FileImage(const Source* source)
      : reader_(source), stored_(source == nullptr ? 0 : source->size()), size_(stored_) {}

  std::uint64_t size() const { return size_; }

  void claim_size(std::uint64_t size) {
    is_cut_ = size > size_;
    size_ = std::max(size, size_);
  }

  int read(std::uint64_t offset, std::span<char> room) {
    const std::uint64_t end = offset + room.size();
    if (is_cut_ && end > stored_) return SQLITE_IOERR_READ;
    while (!room.empty()) {
      const std::size_t count = copy_some(offset, room);
      offset += count;
      room = room.subspan(count);
    }
    return end > size_ ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
  }

  void write(std::uint64_t offset, std::string_view bytes) {
    while (!bytes.empty()) {
      const std::uint64_t within = offset % block_size;
      std::string& block = own_block(offset - within);
      const std::size_t count = bytes.copy(block.data() + within, block_size - within);
      offset += count;
      bytes.remove_prefix(count);
    }
    size_ = std::max(size_, offset);
  }

  void truncate(std::uint64_t size) {
    size_ = size;
    stored_ = std::min(stored_, size);
    written_.erase(written_.lower_bound(size), written_.end());
  }

 private:
  static constexpr std::uint64_t block_size = 4096;

  std::size_t copy_some(std::uint64_t offset, std::span<char> room) {
    const std::uint64_t within = offset % block_size;
    room = room.first(std::min<std::uint64_t>(room.size(), block_size - within));
    if (const auto block = written_.find(offset - within); block != written_.end()) {
      return block->second.copy(room.data(), room.size(), within);
    }
    if (offset < stored_) {
      return reader_.from(offset).substr(0, stored_ - offset).copy(room.data(), room.size());
    }
    std::ranges::fill(room, '\0');
    return room.size();
  }

  std::string& own_block(std::uint64_t start) {
    if (const auto block = written_.find(start); block != written_.end()) return block->second;
    std::string block(block_size, '\0');
    read(start, block);
    return written_[start] = std::move(block);
  }

  ReadAhead reader_;
  std::uint64_t stored_;  // how much of the source counts
  std::uint64_t size_;
  bool is_cut_ = false;
  std::map<std::uint64_t, std::string> written_;  // by offset
};

/// By https://www.sqlite.org/fileformat.html#the_database_header
std::uint64_t size_in_header(const Source& source) {
  constexpr std::size_t header_size = 100;
  std::array<char, header_size> bytes{};
  const std::string_view header(bytes.data(), source.read(0, bytes));
  if (header.size() < header_size || !header.starts_with("SQLite format 3")) return source.size();
  const auto number = [header](std::size_t at, std::size_t length) {
    std::uint64_t value = 0;
    for (const unsigned char byte : header.substr(at, length)) value = value << 8 | byte;
    return value;
  };
  const std::uint64_t page_size = number(16, 2) <= 1 ? 65536 : number(16, 2);
  const bool counts_pages = number(24, 4) == number(92, 4) && number(28, 4) > 0;
  return page_size * (counts_pages ? number(28, 4) : (source.size() + page_size - 1) / page_size);
}

}  // namespace

struct SourceVfs::State {
  FileImage main;
  FileImage log;
  FileImage journal;
  std::uint64_t declared_size = 0;
  std::exception_ptr failure;
  std::string name;
  sqlite3_vfs vfs{};

  FileImage* image_named(const char* path) {
    const std::string_view wanted = path == nullptr ? "" : path;
    if (!wanted.starts_with(file_name)) return nullptr;
    const std::string_view ending = wanted.substr(std::string_view(file_name).size());
    if (ending == "-wal") return &log;
    if (ending == "-journal") return &journal;
    return ending.empty() ? &main : nullptr;
  }
};

namespace {

struct OpenImage {
  sqlite3_file file;
  SourceVfs::State* state;
  FileImage* image;
};

/// No exception may pass through SQLite.
template <class Action>
int act_on(sqlite3_file* file, Action action) {
  const auto& open = *reinterpret_cast<OpenImage*>(file);
  try {
    return action(*open.image);
  } catch (...) {
    open.state->failure = std::current_exception();
    return SQLITE_IOERR;
  }
}

int read_image(sqlite3_file* file, void* room, int count, sqlite3_int64 offset) {
  return act_on(file, [=](FileImage& image) {
    return image.read(offset, {static_cast<char*>(room), static_cast<std::size_t>(count)});
  });
}

int write_image(sqlite3_file* file, const void* bytes, int count, sqlite3_int64 offset) {
  return act_on(file, [=](FileImage& image) {
    image.write(offset, {static_cast<const char*>(bytes), static_cast<std::size_t>(count)});
    return SQLITE_OK;
  });
}

int truncate_image(sqlite3_file* file, sqlite3_int64 size) {
  reinterpret_cast<OpenImage*>(file)->image->truncate(size);
  return SQLITE_OK;
}

int measure_image(sqlite3_file* file, sqlite3_int64* size) {
  *size = static_cast<sqlite3_int64>(reinterpret_cast<OpenImage*>(file)->image->size());
  return SQLITE_OK;
}

int find_no_lock(sqlite3_file* /*file*/, int* is_locked) {
  *is_locked = 0;
  return SQLITE_OK;
}

template <int result, class... Ignored>
int always(Ignored... /*ignored*/) {
  return result;
}

// Version 1 has no shared memory, so a log is indexed on the heap.
constexpr sqlite3_io_methods image_methods{.iVersion = 1,
                                           .xClose = always<SQLITE_OK>,
                                           .xRead = read_image,
                                           .xWrite = write_image,
                                           .xTruncate = truncate_image,
                                           .xSync = always<SQLITE_OK>,
                                           .xFileSize = measure_image,
                                           .xLock = always<SQLITE_OK>,
                                           .xUnlock = always<SQLITE_OK>,
                                           .xCheckReservedLock = find_no_lock,
                                           .xFileControl = always<SQLITE_NOTFOUND>,
                                           .xSectorSize = always<512>,
                                           .xDeviceCharacteristics = always<0>};

SourceVfs::State& state_of(sqlite3_vfs* vfs) {
  return *static_cast<SourceVfs::State*>(vfs->pAppData);
}

int open_image(sqlite3_vfs* vfs, const char* path, sqlite3_file* file, int flags, int* granted) {
  FileImage* const image = state_of(vfs).image_named(path);
  *reinterpret_cast<OpenImage*>(file) = {
      {image == nullptr ? nullptr : &image_methods}, &state_of(vfs), image};
  if (granted != nullptr) *granted = flags;
  return image == nullptr ? SQLITE_CANTOPEN : SQLITE_OK;
}

int delete_image(sqlite3_vfs* vfs, const char* path, int /*syncs*/) {
  if (FileImage* const image = state_of(vfs).image_named(path)) image->truncate(0);
  return SQLITE_OK;
}

int find_image(sqlite3_vfs* vfs, const char* path, int /*flags*/, int* exists) {
  const FileImage* const image = state_of(vfs).image_named(path);
  *exists = image != nullptr && image->size() > 0 ? 1 : 0;
  return SQLITE_OK;
}

int keep_path(sqlite3_vfs* /*vfs*/, const char* path, int size, char* full) {
  sqlite3_snprintf(size, full, "%s", path);
  return SQLITE_OK;
}

}  // namespace

SourceVfs::SourceVfs(const Sources& sources)
    : state_(std::make_unique<State>(
          State{FileImage(sources.main), FileImage(sources.log), FileImage(sources.journal)})) {
  // The pages that the header counts may be in the log, or about to be rolled back.
  const bool is_settled = state_->log.size() == 0 && state_->journal.size() == 0;
  state_->declared_size = is_settled ? size_in_header(*sources.main) : sources.main->size();
  state_->main.claim_size(state_->declared_size);
  state_->name = fmt::format("tracemill-{}", static_cast<const void*>(state_.get()));

  constexpr int longest_path = 64;
  state_->vfs = {.iVersion = 1,
                 .szOsFile = sizeof(OpenImage),
                 .mxPathname = longest_path,
                 .zName = state_->name.c_str(),
                 .pAppData = state_.get(),
                 .xOpen = open_image,
                 .xDelete = delete_image,
                 .xAccess = find_image,
                 .xFullPathname = keep_path,
                 .xRandomness = always<0>,
                 .xSleep = always<0>,
                 .xCurrentTime = always<SQLITE_ERROR>,
                 .xGetLastError = always<0>};
  if (sqlite3_vfs_register(&state_->vfs, 0) != SQLITE_OK) {
    throw std::runtime_error("SQLite cannot start");
  }
}

SourceVfs::~SourceVfs() {
  sqlite3_vfs_unregister(&state_->vfs);
}

const char* SourceVfs::name() const {
  return state_->name.c_str();
}

std::uint64_t SourceVfs::declared_size() const {
  return state_->declared_size;
}

void SourceVfs::rethrow_failure() const {
  if (state_->failure) std::rethrow_exception(state_->failure);
}

}  // namespace tracemill::database
