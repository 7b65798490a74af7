#include <map>
#include <set>

#include <fmt/core.h>

#include "stages/perfetto/records.hpp"
#include "stages/perfetto/register.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/spool.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::perfetto {
namespace {

constexpr ProblemKind steps_cut{"perfetto_steps_cut", Severity::note};
constexpr ProblemKind rank_empty{"perfetto_rank_empty", Severity::note};

/// A chunk that waits in the spool until it is known whether it is wanted.
struct SpooledChunk {
  int rank;
  std::int64_t step;
  Spool::Extent bytes;
};

struct TraceFile {
  std::optional<int> finding;
  std::uint64_t max_size = 0;
  std::set<int> finished_ranks;
  std::vector<SpooledChunk> chunks;
};

class TraceWriter {
 public:
  explicit TraceWriter(Context& context) : context_(context), spool_(context, "Perfetto packets") {}

  void take_plans(const Batch<TracePlan>& plans) {
    for (const TracePlan& plan : plans) {
      files_[plan.file].finding = plan.finding;
      files_[plan.file].max_size = plan.max_size;
      if (!plan.finding) job_ranks_.push_back({plan.rank, plan.file});
    }
  }

  void take_chunks(const Batch<TraceChunk>& chunks) {
    if (chunks.origin() == nullptr) throw std::logic_error("chunks must come from captures");
    const int rank = chunks.origin()->rank;
    for (const TraceChunk& chunk : chunks) {
      TraceFile& file = files_[chunk.file];
      if (chunk.bytes.empty()) {
        file.finished_ranks.insert(rank);
      } else {
        file.chunks.push_back({rank, chunk.step, spool_.add(chunk.bytes)});
      }
    }
  }

  Routine finish() {
    drop_unfinished_ranks();
    cut_to_size();
    std::vector<EvidenceFile> evidence;
    for (const auto& [path, file] : files_) {
      if (file.chunks.empty()) continue;
      OutputFile& output = context_.create_file(path);
      for (const SpooledChunk& chunk : file.chunks) {
        output.write(spool_.read(chunk.bytes));
        co_yield Pause::until_room;
      }
      output.close();
      if (file.finding) evidence.push_back({*file.finding, path});
    }
    std::ranges::sort(evidence, {}, &EvidenceFile::finding);
    context_.emit(std::move(evidence));
    announce();
  }

 private:
  struct PlannedRank {
    int rank;
    std::string file;
  };

  // Part of a rank's chunks would pair the starts and ends of its slices wrongly.
  void drop_unfinished_ranks() {
    for (auto& [path, file] : files_) {
      const std::set<int>& finished = file.finished_ranks;
      std::erase_if(file.chunks, [&](const auto& chunk) { return !finished.contains(chunk.rank); });
    }
    std::vector<int> empty;
    std::erase_if(job_ranks_, [&](const PlannedRank& planned) {
      if (files_.at(planned.file).finished_ranks.contains(planned.rank)) return false;
      empty.push_back(planned.rank);
      return true;
    });
    if (empty.empty()) return;
    const char* const cause = "no event could be read in the chosen steps, time and layers";
    if (job_ranks_.empty()) {
      throw InputError({}, fmt::format("no Perfetto trace is written: {}", cause));
    }
    context_.report(rank_empty, {},
                    fmt::format("the Perfetto trace leaves out rank{} {}: {}",
                                empty.size() == 1 ? "" : "s", as_ranges(empty), cause));
  }

  /// The first step that does not fit, if there is one.
  static std::optional<std::int64_t> first_excess(const std::string& path, const TraceFile& file) {
    std::map<std::int64_t, std::uint64_t> sizes;
    for (const SpooledChunk& chunk : file.chunks) sizes[chunk.step] += chunk.bytes.size;
    std::uint64_t total = 0;
    bool has_a_step = false;
    for (const auto& [step, size] : sizes) {
      total += size;
      if (step == TraceChunk::every_step && sizes.size() > 1) continue;
      if (total > file.max_size && has_a_step) return step;
      if (total > file.max_size) {
        throw InputError({},
                         fmt::format("{} is not written: even one step takes {} bytes, and "
                                     "max_size is {}; raise it, or choose fewer ranks or layers",
                                     path, with_thousands(total), with_thousands(file.max_size)));
      }
      has_a_step = true;
    }
    return std::nullopt;
  }

  void cut_to_size() {
    std::optional<std::int64_t> cut;
    for (const auto& [path, file] : files_) {
      const auto excess = file.max_size > 0 ? first_excess(path, file) : std::nullopt;
      if (excess) cut = std::min(cut.value_or(*excess), *excess);
    }
    if (!cut) return;
    std::set<int> left_out;
    std::uint64_t saved = 0;
    for (auto& [path, file] : files_) {
      std::erase_if(file.chunks, [&](const SpooledChunk& chunk) {
        if (chunk.step < *cut) return false;
        left_out.insert(static_cast<int>(chunk.step));
        saved += chunk.bytes.size;
        return true;
      });
    }
    const std::vector<int> steps(left_out.begin(), left_out.end());
    context_.report(
        steps_cut, {},
        fmt::format("to fit max_size, the Perfetto trace leaves out step{} {} ({})",
                    steps.size() == 1 ? "" : "s", as_ranges(steps), readable_bytes(saved)));
  }

  void announce() const {
    if (job_ranks_.empty()) return;
    const std::string& first = job_ranks_.front().file;
    const std::string& last = job_ranks_.back().file;
    context_.job().announce(fmt::format("Perfetto trace of {}: {}",
                                        counted(job_ranks_.size(), "rank"),
                                        first == last ? first : first + " to " + last));
  }

  Context& context_;
  std::map<std::string, TraceFile> files_;
  std::vector<PlannedRank> job_ranks_;  // those of traces other than evidence
  Spool spool_;
};

}  // namespace

void register_writer(Registry& registry) {
  registry
      .add<TraceWriter>("perfetto_writer", Scope::job,
                        "Joins the ranks' packets, in rank order, into the planned traces.")
      .input("plan", &TraceWriter::take_plans, "the plan that the encoder was given")
      .input("chunks", &TraceWriter::take_chunks, "from perfetto_encoder")
      .output<EvidenceFile>("the evidence traces that were written");
}

}  // namespace tracemill::perfetto
