#include "engine/run/bridges.hpp"

#include <array>
#include <bit>

#include <fmt/core.h>

#include "engine/data/span_restorer.hpp"
#include "engine/flow/node.hpp"
#include "engine/store/batch_codec.hpp"
#include "engine/store/manifest.hpp"

namespace tracemill::engine {
namespace {

static_assert(std::endian::native == std::endian::little, "stored lengths are little-endian");
using LengthPrefix = std::array<char, sizeof(std::uint64_t)>;

std::string edge_path(const Capture& capture, const std::string& producer) {
  return fmt::format("{}/{}", state_folder_name, capture_state_name(capture, producer + ".edge"));
}

bool is_for(const Rows& rows, const Capture& capture) {
  return rows.origin() == nullptr || rows.origin() == &capture;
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
  std::string producer;
  const RecordType* type;
  const JobState& job;
  std::unique_ptr<SpanRestorer> spans = std::make_unique<SpanRestorer>(context);

  Routine finish() {
    for (const CaptureOutcome& outcome : job.outcomes) {
      if (!outcome.in_job) continue;
      const auto& files = job.files.at(outcome.capture);
      const std::string path = edge_path(*outcome.capture, producer);
      if (std::ranges::count(files, path, &WrittenFile::path) == 0) continue;

      const auto file = std::make_shared<File>(job.output_folder + '/' + path, File::Mode::read);
      const std::uint64_t size = file->stamp().size;
      for (std::uint64_t offset = 0; offset < size;) {
        LengthPrefix prefix{};
        offset += file->read_at(offset, prefix);
        const auto length = std::bit_cast<std::uint64_t>(prefix);
        if (length > size - offset) throw InputError({path}, "is corrupt; run again with --force");
        replay_batch(file, offset, length, *outcome.capture);
        offset += length;
        co_yield Pause::until_room;
      }
    }
  }

  void replay_batch(const std::shared_ptr<File>& file, std::uint64_t offset, std::uint64_t length,
                    const Capture& capture) {
    context.defer(
        [this, file, offset, length, &capture] {
          std::string bytes(length, '\0');
          Meter::count_read(file->read_at(offset, bytes));
          return spans->during([&] { return decode_batch(bytes, type, context.symbols()); })
              .with_origin(capture);
        },
        [this](Rows rows) { context.emit(std::move(rows)); });
  }
};

struct Hold {
  HeldRows& held;

  void take(const Rows& rows) { held.batches.push_back(rows); }
  Routine finish() {
    held.complete = true;
    return {};
  }
};

struct Recall {
  Context& context;
  const HeldRows& held;

  Routine finish() {
    for (const Rows& rows : held.batches) {
      if (context.in_job_scope() || is_for(rows, context.capture())) context.emit(rows);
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

StageType replay_type(const std::string& producer, const RecordType* type, const JobState& job) {
  return bridge_type<Replay>("replay", Need::optional, [producer, type, &job](Context& context) {
    return Replay{context, producer, type, job};
  });
}

bool HeldRows::has_any_for(const Capture& capture) const {
  return complete &&
         std::ranges::any_of(batches, [&](const Rows& rows) { return is_for(rows, capture); });
}

StageType hold_type(HeldRows& held) {
  return bridge_type<Hold>("hold", Need::required,
                           [&held](Context& /*context*/) { return Hold{held}; });
}

StageType recall_type(const HeldRows& held) {
  return bridge_type<Recall>("recall", Need::optional, [&held](Context& context) {
    return Recall{context, held};
  });
}

}  // namespace tracemill::engine
