// The few file system calls that the engine needs. Failures throw std::system_error, whose
// message names the path and the cause.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace tracemill::engine {

/// Tells whether a file is still the one that was seen before.
struct FileStamp {
  std::uint64_t size = 0;
  std::int64_t modified_ns = 0;

  bool operator==(const FileStamp&) const = default;
};

class File {
 public:
  enum class Mode { read, replace, append };

  File() = default;
  /// `shown_as` stands for the path in messages, if that is a temporary one.
  File(const std::string& path, Mode mode, std::string shown_as = {});
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  bool is_open() const { return descriptor_ >= 0; }
  FileStamp stamp() const;

  /// Fills `buffer` unless the file ends first.
  std::size_t read_at(std::uint64_t offset, std::span<char> buffer) const;
  void write(std::string_view bytes);
  /// Shares `original`'s blocks. False where the file system cannot.
  bool clone(const File& original);
  /// Gives it this size, and maps it for reading and writing. The caller unmaps it. Null where the
  /// file system cannot.
  void* map(std::size_t size);
  /// False if another process holds a lock in the way. Closing the file, or dying, unlocks it.
  bool try_lock(bool shared);
  /// Network file systems may report a failed write only now.
  void close();

 private:
  [[noreturn]] void fail(std::string_view action) const;

  int descriptor_ = -1;
  std::string name_;
};

bool is_out_of_descriptors(const std::system_error& error);

/// Empty if nothing has that name.
std::optional<FileStamp> stamp_of(const std::string& path);
bool is_same_file(const std::string& a, const std::string& b);
std::string read_file(const std::string& path);

/// 128 bits, in hexadecimal. For telling contents apart, not for secrets.
std::string hash_of(std::string_view bytes);
std::string hash_of_file(const std::string& path);

/// Renames, making the folders on the way. The new name never holds part of the file.
void move_into_place(const std::string& from, const std::string& to);
void make_folders(const std::string& path);
/// The paths in a folder, sorted; none if it is absent.
std::vector<std::string> list_folder(const std::string& path);
/// Removes a file or a tree, if it is there.
void remove_quietly(const std::string& path) noexcept;
std::string absolute_path(const std::string& path);

}  // namespace tracemill::engine
