// OUT: its lock, its staging area, and the ledger of which files in it are tracemill's.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/files/file.hpp"
#include "tracemill/problem.hpp"

namespace tracemill::engine {

struct WrittenFile {
  std::string path;     // relative to OUT
  std::string capture;  // empty for a job-scope stage
  std::string stage;
  FileStamp stamp;
  std::string checksum;  // of a file under OUT/.tracemill/; version 0.1 kept none
};

/// Whether it lies in a .tracemill/ of OUT or of a job.
bool is_state_file(std::string_view path);

/// A file in which another program keeps what it has read from a folder, or from those just below,
/// and which it then trusts for good.
struct ForeignCache {
  std::string file_name;
  std::string program;
};

/// Thread-safe.
class OutputFolder {
 public:
  /// Creates and locks the folder, or throws. Shards share the lock, each holding its own index.
  OutputFolder(std::string root, std::optional<int> shard, bool force);
  ~OutputFolder();

  const std::string& root() const { return root_; }
  std::string path_of(std::string_view relative) const;
  /// A path under OUT/.tracemill/.
  std::string state_path(std::string_view name) const;
  /// From now on, job-wide files go to this folder of OUT. Call it while no stage runs.
  void enter_job(std::string folder) { job_folder_ = std::move(folder); }
  /// Where a job-wide file goes, relative to OUT.
  std::string job_path(std::string_view path) const;
  /// An unused name for a temporary file. Whatever a killed run left there, the next removes.
  std::string new_staging_path();

  /// Reserves `file.path` for its stage. Throws if the path leaves OUT, if another stage has it, or
  /// if someone else's file is there.
  void claim(const WrittenFile& file);
  /// Gives a staged file its claimed name, and returns it with its stamp.
  WrittenFile publish(WrittenFile file, const std::string& staging_path);
  /// Replaces a file under OUT/.tracemill/ in one step.
  void write_state(std::string_view name, std::string_view bytes);

  /// Takes an earlier run's files as this run's, if all are as they were written.
  bool keep_if_intact(std::span<const WrittenFile> files);
  /// Whether results may be written to files at or under this path.
  bool overlaps(const std::string& path) const;
  /// Whether tracemill wrote the file at this path, which may lead there through links.
  bool wrote(const std::string& path) const;
  /// By path, those of earlier runs included.
  std::vector<WrittenFile> written_files() const;

  /// Makes what this run's stage wrote under OUT/.tracemill/ count as stale.
  void retire_state_files_of(std::string_view stage);
  /// Removes the earlier files that `was_run` accepts and that this run has not written or kept.
  /// One that was changed since is no longer tracemill's to remove.
  void remove_stale(const std::function<bool(const WrittenFile&)>& was_run);

  /// Call it before anything is published.
  void watch_for(std::vector<ForeignCache> caches) { caches_ = std::move(caches); }
  /// A note for each cache beside which this run has added, changed or removed a file.
  std::vector<Problem> outdated_caches() const;

 private:
  struct Entry {
    WrittenFile file;
    bool current = false;
  };

  /// Small, since a job has a dozen for each rank.
  struct Claim {
    std::size_t capture_hash = 0;
    std::string stage;
  };

  void lock(std::optional<int> shard);
  void load_ledgers();
  void start_ledger(bool absorb_others);
  /// The programs of those that cover the file at `path`, by the cache's path.
  std::map<std::string, std::string> caches_of(const std::string& path) const;

  std::string root_;
  std::string real_root_;
  std::string writer_;  // "run" or "shard-3"
  std::string job_folder_ = ".";
  bool force_;
  std::vector<ForeignCache> caches_;
  File run_lock_;
  File shard_lock_;
  std::atomic<std::uint64_t> staged_count_ = 0;

  mutable std::mutex mutex_;
  File ledger_;
  std::map<std::string, Entry> entries_;
  std::map<std::size_t, Claim> claims_;  // by the hash of the path
  std::map<std::string, std::string> outdated_caches_;
};

}  // namespace tracemill::engine
