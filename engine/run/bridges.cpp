#include <array>
#include <bit>

#include <fmt/core.h>

#include "engine/flow/node.hpp"
#include "engine/run/plan.hpp"
#include "engine/store/batch_codec.hpp"
#include "engine/store/manifest.hpp"

namespace tracemill::engine {
namespace {

static_assert(std::endian::native == std::endian::little, "stored lengths are little-endian");
using LengthPrefix = std::array<char, sizeof(std::uint64_t)>;

std::string edge_path(const Capture& capture, const std::string& producer) {
  return fmt::format("{}/{}", state_folder_name, capture_state_name(capture, producer + ".edge"));
}

bool is_for(const HeldRows::Part& part, const Capture& capture) {
  return part.origin == nullptr || part.origin == &capture;
}

InputError corrupt_edge(const std::string& path) {
  return {{path}, "is corrupt; run again with --force"};
}

void read_whole(const File& file, const std::string& path, std::uint64_t offset,
                std::span<char> room) {
  if (file.read_at(offset, room) != room.size()) throw corrupt_edge(path);
  Meter::count_read(room.size());
}

struct Store {
  Context& context;
  std::string producer;
  OutputFile* file = nullptr;

  void take(const Rows& rows) {
    if (file == nullptr) file = &context.create_job_file(edge_path(context.capture(), producer));
    context.defer([rows] { return encode_batch(rows); },
                  [this](const std::string& bytes) {
                    const auto length = std::bit_cast<LengthPrefix>(std::uint64_t{bytes.size()});
                    file->write({length.data(), length.size()});
                    file->write(bytes);
                  });
  }
};

struct Replay {
  Context& context;
  std::vector<std::string> producers;
  const RecordType* type;
  const JobState& job;
  DecodedBatches& decoded;
  std::unique_ptr<SpanRestorer> spans = std::make_unique<SpanRestorer>(context);

  Routine finish() {
    for (const CaptureOutcome& outcome : job.outcomes) {
      if (!outcome.in_job) continue;
      for (const std::string& producer : producers) {
        Routine replaying = replay_file(edge_path(*outcome.capture, producer), outcome.capture);
        co_yield replaying;
      }
    }
  }

  Routine replay_file(std::string path, const Capture* capture) {
    if (std::ranges::count(job.files.at(capture), path, &WrittenFile::path) == 0) co_return;
    const auto file = std::make_shared<File>(job.output_folder + '/' + path, File::Mode::read);
    const std::uint64_t size = file->stamp().size;
    for (std::uint64_t offset = 0; offset < size;) {
      LengthPrefix prefix{};
      read_whole(*file, path, offset, prefix);
      offset += prefix.size();
      const auto length = std::bit_cast<std::uint64_t>(prefix);
      if (length > size - offset) throw corrupt_edge(path);
      context.defer(
          [this, file, path, offset, length, capture] {
            const auto decode = [&] {
              std::string bytes(length, '\0');
              read_whole(*file, path, offset, bytes);
              return spans->during([&] { return decode_batch(bytes, type, context.symbols()); });
            };
            // Only what has a codec of its own is dear enough to keep track of.
            const bool is_shared = type != nullptr && type->decode;
            return (is_shared ? decoded.get({path, offset}, decode) : decode())
                .with_origin(*capture);
          },
          [this](Rows rows) { context.emit(std::move(rows)); });
      offset += length;
      co_yield Pause::until_room;
    }
  }
};

struct Hold {
  HeldRows& held;
  BatchSpool spool;

  void take(const Rows& rows) { held.parts.push_back({rows.origin(), spool.add(rows)}); }
  Routine finish() {
    held.complete = true;
    return {};
  }
};

struct Recall {
  Context& context;
  const HeldRows& held;

  Routine finish() {
    for (const HeldRows::Part& part : held.parts) {
      if (!context.in_job_scope() && !is_for(part, context.capture())) continue;
      context.emit(part.batch.load());
      co_yield Pause::until_room;
    }
    if (!held.complete) throw UpstreamFailure();
  }
};

/// Registry::add cannot declare these, since they are made with more than a context.
template <class Stage, class Make>
StageType bridge_type(std::string name, Need need, Make make) {
  StageType type{.name = std::move(name)};
  type.create = [make](Context& context) { return std::make_shared<Stage>(make(context)); };
  if constexpr (requires(Stage stage, Rows rows) { stage.take(rows); }) {
    type.inputs.push_back({.need = need, .take = [](void* stage, const Rows& rows) {
                             static_cast<Stage*>(stage)->take(rows);
                             return Rows();
                           }});
  } else {
    type.output = StageType::Output::like_input;
  }
  if constexpr (requires(Stage stage) { stage.finish(); }) {
    type.finish = [](void* stage) { return static_cast<Stage*>(stage)->finish(); };
  }
  return type;
}

}  // namespace

// What a stage emitted before it failed is whole, so the job still gets it.
StageType store_type(const std::string& producer) {
  return bridge_type<Store>("store", Need::optional, [producer](Context& context) {
    return Store{context, producer};
  });
}

StageType replay_type(const std::vector<std::string>& producers, const RecordType* type,
                      const JobState& job, DecodedBatches& decoded) {
  return bridge_type<Replay>("replay", Need::optional, [=, &job, &decoded](Context& context) {
    return Replay{context, producers, type, job, decoded};
  });
}

Rows DecodedBatches::get(const Key& key, const std::function<Rows()>& decode) {
  const std::shared_ptr<Entry> entry = entry_for(key);
  const std::lock_guard lock(entry->decoding);
  if (std::optional<Rows> held = entry->rows ? entry->rows->lock() : std::nullopt)
    return *std::move(held);
  Rows rows = decode();
  entry->rows.emplace(rows);
  return rows;
}

std::shared_ptr<DecodedBatches::Entry> DecodedBatches::entry_for(const Key& key) {
  const std::lock_guard lock(mutex_);
  // A stream that nobody keeps must not leave an entry for each of its batches.
  if (batches_.size() >= next_sweep_) {
    std::erase_if(batches_, [](const auto& known) {
      if (known.second.use_count() > 1) return false;
      const std::lock_guard unused(known.second->decoding);
      return !known.second->rows || !known.second->rows->lock();
    });
    next_sweep_ = 2 * batches_.size() + 1;
  }
  std::shared_ptr<Entry>& entry = batches_[key];
  if (entry == nullptr) entry = std::make_shared<Entry>();
  return entry;
}

bool HeldRows::has_any_for(const Capture& capture) const {
  return complete &&
         std::ranges::any_of(parts, [&](const Part& part) { return is_for(part, capture); });
}

StageType hold_type(HeldRows& held) {
  return bridge_type<Hold>("hold", Need::required, [&held](Context& context) {
    return Hold{held, BatchSpool(context, "rows for a later phase")};
  });
}

StageType recall_type(const HeldRows& held) {
  return bridge_type<Recall>("recall", Need::optional, [&held](Context& context) {
    return Recall{context, held};
  });
}

}  // namespace tracemill::engine
