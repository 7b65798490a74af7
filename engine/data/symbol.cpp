#include "tracemill/symbol.hpp"

#include <cstring>
#include <limits>
#include <memory_resource>
#include <mutex>
#include <stdexcept>

#include <absl/container/flat_hash_set.h>
// Names are short, so the call into the library would cost as much as the hash.
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace tracemill {
namespace {

[[gnu::flatten]] std::uint32_t hash_of(std::string_view text) {
  return static_cast<std::uint32_t>(XXH3_64bits(text.data(), text.size()));
}

/// A text being looked up, which is not yet a symbol.
struct Probe {
  std::string_view text;
  std::uint32_t hash;
};

struct Lookup {
  using is_transparent = void;

  static std::size_t spread(std::uint32_t hash) { return hash * 0x9E3779B97F4A7C15U; }
  std::size_t operator()(Symbol symbol) const { return spread(symbol.hash()); }
  std::size_t operator()(const Probe& probe) const { return spread(probe.hash); }
  bool operator()(Symbol a, Symbol b) const { return a == b; }
  bool operator()(Symbol a, const Probe& b) const { return a.view() == b.text; }
};

}  // namespace

struct SymbolPool::Shards {
  static constexpr int index_bits = 4;

  struct alignas(64) Shard {
    std::mutex mutex;
    absl::flat_hash_set<Symbol, Lookup, Lookup> symbols;
    std::pmr::monotonic_buffer_resource storage;
  };
  std::array<Shard, 1 << index_bits> all;
};

SymbolPool::SymbolPool() : shards_(std::make_unique<Shards>()) {}
SymbolPool::~SymbolPool() = default;

Symbol SymbolPool::intern(std::string_view text) {
  return text.empty() ? Symbol() : intern(text, hash_of(text));
}

Symbol SymbolPool::intern(std::string_view text, std::uint32_t hash) {
  if (text.size() > std::numeric_limits<std::uint32_t>::max()) {
    throw std::length_error("a name is longer than 4 GiB");
  }
  Shards::Shard& shard = shards_->all[hash >> (32 - Shards::index_bits)];
  const std::lock_guard lock(shard.mutex);
  if (const auto found = shard.symbols.find(Probe{text, hash}); found != shard.symbols.end()) {
    return *found;
  }
  void* room =
      shard.storage.allocate(sizeof(Symbol::Header) + text.size(), alignof(Symbol::Header));
  auto* header = new (room) Symbol::Header{static_cast<std::uint32_t>(text.size()), hash};
  std::memcpy(header + 1, text.data(), text.size());
  return *shard.symbols.insert(Symbol(header)).first;
}

Symbol Interner::operator()(std::string_view text) {
  if (text.empty()) return {};
  const std::uint32_t hash = hash_of(text);
  const auto is_it = [&](Symbol cached) { return cached.hash() == hash && cached.view() == text; };
  // Two places for each hash, since a step has nearly as many names as there are places.
  Symbol* const pair = &recent_[hash % (recent_.size() / 2) * 2];
  if (is_it(pair[0])) return pair[0];
  if (!is_it(pair[1])) pair[1] = pool_->intern(text, hash);
  std::swap(pair[0], pair[1]);
  return pair[0];
}

}  // namespace tracemill
