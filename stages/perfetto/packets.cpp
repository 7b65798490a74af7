#include "stages/perfetto/packets.hpp"

#include <memory>

#include <libdeflate.h>
#include <xxhash.h>

#include "proto/perfetto.pb.h"
#include "stages/formats/json_text.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::perfetto {
namespace {

using pftrace::DebugAnnotation;
using pftrace::InternedData;
using pftrace::TracePacket;
using pftrace::TrackDescriptor;
using pftrace::TrackEvent;

/// One will do, since each run starts by clearing it. Perfetto keeps 1 for itself.
constexpr std::uint32_t sequence_id = 2;

constexpr std::size_t max_compressed_size = 500'000;
constexpr std::size_t plain_block_size = 400'000;
constexpr int compression_level = 3;

/// Set in the uuids of counters, which are hashes, and in no other.
constexpr std::uint64_t counter_bit = std::uint64_t{1} << 62;

}  // namespace

PacketWriter::PacketWriter()
    : categories_{InternedData::kEventCategoriesFieldNumber},
      names_{InternedData::kEventNamesFieldNumber},
      keys_{InternedData::kDebugAnnotationNamesFieldNumber},
      values_{InternedData::kDebugAnnotationStringValuesFieldNumber} {}

template <class WriteFields>
void PacketWriter::packet(WriteFields write_fields) {
  plain_.message(pftrace::Trace::kPacketFieldNumber, [&] {
    plain_.number(TracePacket::kTrustedPacketSequenceIdFieldNumber, sequence_id);
    plain_.number(TracePacket::kSequenceFlagsFieldNumber, std::exchange(is_first_, false)
                                                              ? TracePacket::CLEARS_STRINGS
                                                              : TracePacket::USES_STRINGS);
    write_fields();
    if (new_strings_.size() == 0) return;
    plain_.text(TracePacket::kInternedDataFieldNumber, new_strings_.bytes());
    new_strings_.bytes().clear();
  });
  if (plain_.size() >= plain_block_size) compress();
}

template <class WriteFields>
void PacketWriter::event(int type, std::uint64_t track, Nanoseconds time,
                         WriteFields write_fields) {
  packet([&] {
    plain_.number(TracePacket::kTimestampFieldNumber, time);
    plain_.message(TracePacket::kTrackEventFieldNumber, [&] {
      plain_.number(TrackEvent::kTypeFieldNumber, type);
      plain_.number(TrackEvent::kTrackUuidFieldNumber, track);
      write_fields();
    });
  });
}

void PacketWriter::declare(const Track& track) {
  TrackDescriptor descriptor;
  descriptor.set_uuid(track.uuid);
  descriptor.set_name(track.name);
  if (track.tid != 0) {
    descriptor.mutable_thread()->set_pid(track.pid);
    descriptor.mutable_thread()->set_tid(track.tid);
    descriptor.mutable_thread()->set_thread_name(track.name);
  } else if (track.pid != 0) {
    descriptor.mutable_process()->set_pid(track.pid);
    descriptor.mutable_process()->set_process_name(track.name);
    descriptor.set_sibling_order_rank(track.pid);
  } else {
    descriptor.set_parent_uuid(track.parent);
    if (track.is_counter) descriptor.mutable_counter();
  }
  write_descriptor(descriptor);
}

void PacketWriter::order_processes() {
  TrackDescriptor root;
  root.set_uuid(0);
  root.set_process_ordering(TrackDescriptor::BY_ORDER_RANK);
  write_descriptor(root);
}

void PacketWriter::write_descriptor(const TrackDescriptor& descriptor) {
  packet([&] {
    plain_.text(TracePacket::kTrackDescriptorFieldNumber, descriptor.SerializeAsString());
  });
}

void PacketWriter::begin(const Mark& mark) {
  const int type = mark.is_instant ? TrackEvent::INSTANT : TrackEvent::SLICE_BEGIN;
  event(type, mark.track, mark.time, [&] {
    plain_.number(TrackEvent::kNameIidFieldNumber, intern(names_, mark.name));
    if (!mark.category.empty()) {
      plain_.number(TrackEvent::kCategoryIidsFieldNumber, intern(categories_, mark.category));
    }
    JsonMembers args(mark.args);
    while (const std::optional<JsonMember> arg = args.next()) {
      plain_.message(TrackEvent::kDebugAnnotationsFieldNumber, [&] {
        plain_.number(DebugAnnotation::kNameIidFieldNumber, intern(keys_, unescaped_key(arg->key)));
        write_value(arg->value);
      });
    }
    for (const std::uint64_t flow : mark.flows) plain_.fixed(TrackEvent::kFlowIdsFieldNumber, flow);
  });
}

void PacketWriter::end(std::uint64_t track, Nanoseconds time) {
  event(TrackEvent::SLICE_END, track, time, [] {});
}

void PacketWriter::count(std::uint64_t process, Nanoseconds time, std::string_view prefix,
                         std::string_view name, std::string_view args) {
  JsonMembers samples(args);
  while (const std::optional<JsonMember> sample = samples.next()) {
    const std::optional<double> value = parse_real(without_quotes(sample->value));
    if (!value) continue;
    const std::string_view key = unescaped_key(sample->key);
    counter_name_.assign(prefix).append(name);
    if (key != "value" && key != name) counter_name_.append(" ").append(key);

    const std::uint64_t uuid =
        XXH3_64bits_withSeed(counter_name_.data(), counter_name_.size(), process) | counter_bit;
    if (counters_.insert(uuid).second) {
      declare({.uuid = uuid, .name = counter_name_, .parent = process, .is_counter = true});
    }
    event(TrackEvent::COUNTER, uuid, time,
          [&] { plain_.real(TrackEvent::kDoubleCounterValueFieldNumber, *value); });
  }
}

// What Perfetto has no exact type for stays text: arrays, objects, null and very long integers.
void PacketWriter::write_value(std::string_view json) {
  const auto write_text = [this](std::string_view text) {
    plain_.number(DebugAnnotation::kStringValueIidFieldNumber, intern(values_, text));
  };
  if (json.starts_with('"')) {
    contains(json, "\\") ? write_text(decode_json_string(json)) : write_text(without_quotes(json));
  } else if (const std::optional<std::int64_t> integer = parse_integer(json)) {
    plain_.number(DebugAnnotation::kIntValueFieldNumber, *integer);
  } else if (json == "true" || json == "false") {
    plain_.number(DebugAnnotation::kBoolValueFieldNumber, json == "true" ? 1 : 0);
  } else if (const std::optional<double> real = parse_real(json);
             real && json.find_first_of(".eE") != std::string_view::npos) {
    plain_.real(DebugAnnotation::kDoubleValueFieldNumber, *real);
  } else {
    write_text(json);
  }
}

std::uint64_t PacketWriter::intern(Strings& strings, std::string_view text) {
  const auto [entry, is_new] =
      strings.ids.try_emplace(absl::string_view(text.data(), text.size()), strings.ids.size() + 1);
  const std::uint64_t id = entry->second;
  if (is_new) {
    new_strings_.message(strings.field, [&] {
      new_strings_.number(InternedData::Entry::kIidFieldNumber, id);
      new_strings_.text(InternedData::Entry::kTextFieldNumber, text);
    });
  }
  return id;
}

std::string_view PacketWriter::unescaped_key(std::string_view key) {
  if (!contains(key, "\\")) return key;
  key_ = decode_json_string('"' + std::string(key) + '"');
  return key_;
}

void PacketWriter::compress() {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(compression_level), libdeflate_free_compressor);
  if (compressor == nullptr) throw std::bad_alloc();
  std::string& plain = plain_.bytes();
  std::string block(
      std::min(libdeflate_zlib_compress_bound(compressor.get(), plain.size()), max_compressed_size),
      '\0');
  block.resize(libdeflate_zlib_compress(compressor.get(), plain.data(), plain.size(), block.data(),
                                        block.size()));
  if (block.empty()) {
    compressed_.bytes() += plain;  // one event's args are too large for a compressed packet
  } else {
    compressed_.message(pftrace::Trace::kPacketFieldNumber, [&] {
      compressed_.text(TracePacket::kCompressedPacketsFieldNumber, block);
    });
  }
  plain.clear();
}

std::string PacketWriter::finish() {
  if (plain_.size() > 0) compress();
  return std::move(compressed_.bytes());
}

}  // namespace tracemill::perfetto
