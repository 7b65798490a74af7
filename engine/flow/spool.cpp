#include "tracemill/spool.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <utility>

namespace tracemill {
namespace {

/// Once a spool has outgrown memory, it buffers only enough to make writing cheap.
constexpr std::size_t bytes_in_a_write = std::size_t{256} << 10;

/// Reading through a gap this small is cheaper than another system call.
constexpr std::uint64_t widest_gap = 2048;

template <class T>
void put_raw(std::string& bytes, T value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <class T>
T take_raw(std::string_view& bytes) {
  T value{};
  std::memcpy(&value, bytes.data(), sizeof value);
  bytes.remove_prefix(sizeof value);
  return value;
}

std::string pack_cells(const Rows& table) {
  std::string bytes;
  const std::size_t width = table.columns().size();
  for (std::size_t at = 0; at < table.size() * width; ++at) {
    const Value cell = table.cell(at / width, at % width);
    put_raw(bytes, cell.kind());
    if (cell.kind() == ValueKind::text) {
      put_raw(bytes, cell.text().size());
      bytes += cell.text();
    } else if (cell.kind() == ValueKind::real) {
      put_raw(bytes, cell.real());
    } else if (!cell.is_null()) {
      put_raw(bytes, cell.integer());
    }
  }
  return bytes;
}

Value take_packed_cell(std::string_view& bytes) {
  switch (take_raw<ValueKind>(bytes)) {
    case ValueKind::integer:
      return Value::of_integer(take_raw<std::int64_t>(bytes));
    case ValueKind::time:
      return Value::of_time(take_raw<Nanoseconds>(bytes));
    case ValueKind::real:
      return Value::of_real(take_raw<double>(bytes));
    case ValueKind::text: {
      const auto size = take_raw<std::size_t>(bytes);
      return Value::of_view(std::exchange(bytes, bytes.substr(size)).substr(0, size));
    }
    case ValueKind::null:
      break;
  }
  return {};
}

std::size_t bytes_in_memory(const Rows& rows) {
  if (rows.type() != nullptr) return rows.size() * rows.type()->size;
  const std::size_t width = rows.columns().size();
  std::size_t bytes = rows.size() * width * sizeof(Value);
  for (std::size_t at = 0; at < rows.size() * width; ++at) {
    bytes += rows.cell(at / width, at % width).text().size();
  }
  return bytes;
}

bool can_spill(const Rows& rows) {
  const RecordType* type = rows.type();
  if (type == nullptr) return !rows.empty();
  // Records that were stored by their columns have the computed ones beside them, not in them.
  const auto is_computed = [](const RecordType::Field& field) { return !field.set; };
  const bool has_more =
      rows.origin() != nullptr && !type->encode && std::ranges::any_of(type->fields, is_computed);
  return type->trivially_copyable && !has_more;
}

}  // namespace

Spool::Spool(const Context& context, std::string name, std::size_t memory_limit)
    : Spool(context.create_scratch_file(std::move(name)), memory_limit) {}

Spool::Spool(ScratchFile& file, std::size_t memory_limit)
    : file_(&file), memory_limit_(memory_limit) {}

Spool::Extent Spool::add(std::string_view bytes) {
  const std::lock_guard lock(mutex_);
  const Extent extent{written_ + unwritten_.size(), bytes.size()};
  const std::size_t room =
      written_ == 0 ? memory_limit_ : std::min(memory_limit_, bytes_in_a_write);
  if (unwritten_.size() + bytes.size() > room) flush();
  if (bytes.size() > room) {
    write(bytes);
  } else {
    unwritten_ += bytes;
  }
  return extent;
}

void Spool::write(std::string_view bytes) {
  if (file_->append(bytes) != written_) {
    throw std::runtime_error("the temporary file of " + file_->source().name() +
                             " does not hold what was written to it");
  }
  written_ += bytes.size();
}

void Spool::flush() {
  if (unwritten_.empty()) return;
  write(unwritten_);
  unwritten_.clear();
  if (unwritten_.capacity() > 2 * bytes_in_a_write) unwritten_.shrink_to_fit();
}

const Source& Spool::source() {
  const std::lock_guard lock(mutex_);
  flush();
  return file_->source();
}

void Spool::read(std::uint64_t offset, std::span<char> room) const {
  {
    const std::lock_guard lock(mutex_);
    const std::uint64_t end = offset + room.size();
    if (end > written_ + unwritten_.size()) throw std::logic_error("read past a spool's end");
    if (end > written_) {
      const std::uint64_t from = std::max(offset, written_);
      unwritten_.copy(room.data() + (from - offset), end - from, from - written_);
      room = room.first(from - offset);
    }
  }
  if (!room.empty() && file_->source().read(offset, room) != room.size()) {
    throw std::runtime_error("the temporary file of " + file_->source().name() +
                             " has been cut short");
  }
}

std::string Spool::read(Extent extent) const {
  std::string bytes(extent.size, '\0');
  read(extent.offset, bytes);
  return bytes;
}

std::vector<std::string_view> Spool::gather(std::span<const Extent> extents,
                                            std::string& room) const {
  std::vector<std::size_t> by_offset(extents.size());
  std::iota(by_offset.begin(), by_offset.end(), 0);
  std::ranges::sort(by_offset, {}, [&](std::size_t index) { return extents[index].offset; });

  std::vector<Extent> runs;
  std::vector<std::size_t> starts(extents.size());
  std::size_t before_run = 0;
  for (const std::size_t index : by_offset) {
    const auto [offset, size] = extents[index];
    if (runs.empty() || offset > runs.back().offset + runs.back().size + widest_gap) {
      if (!runs.empty()) before_run += runs.back().size;
      runs.push_back({offset, 0});
    }
    Extent& run = runs.back();
    run.size = std::max<std::size_t>(run.size, offset + size - run.offset);
    starts[index] = before_run + (offset - run.offset);
  }

  room.resize(runs.empty() ? 0 : before_run + runs.back().size);
  char* next = room.data();
  for (const Extent& run : runs) {
    read(run.offset, {next, run.size});
    next += run.size;
  }
  std::vector<std::string_view> views;
  views.reserve(extents.size());
  for (std::size_t index = 0; index < extents.size(); ++index) {
    views.emplace_back(room.data() + starts[index], extents[index].size);
  }
  return views;
}

struct BatchSpool::Store {
  Store(ScratchFile& file, std::size_t limit) : disk(file, 0), memory_limit(limit) {}

  Spool disk;
  std::size_t memory_limit;
  std::atomic<std::size_t> in_memory = 0;
};

struct SpooledBatch::Held {
  ~Held() { store->in_memory -= counted; }

  std::shared_ptr<BatchSpool::Store> store;
  /// If they are on disk, none of them, which still tells their type, columns and origin.
  Rows rows;
  std::size_t counted = 0;
  std::optional<Spool::Extent> on_disk;
};

BatchSpool::BatchSpool(const Context& context, std::string name, std::size_t memory_limit)
    : BatchSpool(context.create_scratch_file(std::move(name)), memory_limit) {}

BatchSpool::BatchSpool(ScratchFile& file, std::size_t memory_limit)
    : store_(std::make_shared<Store>(file, memory_limit)) {}

SpooledBatch BatchSpool::add(const Rows& rows) {
  const auto held = std::make_shared<SpooledBatch::Held>();
  held->store = store_;
  held->rows = rows;
  const std::size_t size = bytes_in_memory(rows);
  if (store_->in_memory + size <= store_->memory_limit || !can_spill(rows)) {
    store_->in_memory += held->counted = size;
  } else {
    const auto* records = static_cast<const char*>(rows.records().get());
    held->on_disk = rows.type() != nullptr ? store_->disk.add({records, size})
                                           : store_->disk.add(pack_cells(rows));
    held->rows = rows.pick({});
  }
  SpooledBatch batch;
  batch.held_ = held;
  return batch;
}

Rows SpooledBatch::load() const {
  if (held_ == nullptr) return {};
  const Rows& rows = held_->rows;
  if (!held_->on_disk) return rows;
  const Spool& disk = held_->store->disk;
  const auto [offset, size] = *held_->on_disk;

  Rows loaded;
  if (const RecordType* type = rows.type()) {
    // Trivially copyable, so they need no constructing.
    const std::shared_ptr<void> records(new char[size], std::default_delete<char[]>());
    disk.read(offset, {static_cast<char*>(records.get()), size});
    loaded = {*type, records, size / type->size};
  } else {
    Table table(rows.columns());
    const std::string packed = disk.read({offset, size});
    for (std::string_view rest = packed; !rest.empty();) table.add(take_packed_cell(rest));
    loaded = table.take();
  }
  return rows.origin() != nullptr ? loaded.with_origin(*rows.origin()) : loaded;
}

}  // namespace tracemill
