// Interned strings, which keep records small and trivially copyable.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>

namespace tracemill {

/// A string owned by a SymbolPool. Symbols compare by text, also across pools.
class Symbol {
 public:
  /// What a pool stores in front of the characters.
  struct Header {
    std::uint32_t size;
    std::uint32_t hash;
  };

  Symbol() = default;
  explicit Symbol(const Header* header) : header_(header) {}

  std::string_view view() const {
    if (empty()) return {};
    return {reinterpret_cast<const char*>(header_ + 1), header_->size};
  }
  bool empty() const { return header_ == nullptr; }
  std::uint32_t hash() const { return empty() ? 0 : header_->hash; }

  friend bool operator==(Symbol a, Symbol b) {
    return a.header_ == b.header_ || (a.hash() == b.hash() && a.view() == b.view());
  }
  friend bool operator==(Symbol a, std::string_view b) { return a.view() == b; }
  friend auto operator<=>(Symbol a, Symbol b) { return a.view() <=> b.view(); }

 private:
  const Header* header_ = nullptr;
};

/// Owns the symbols of one capture, or of the job. Thread-safe.
class SymbolPool {
 public:
  SymbolPool();
  ~SymbolPool();

  Symbol intern(std::string_view text);

 private:
  friend class Interner;
  Symbol intern(std::string_view text, std::uint32_t hash);

  struct Shards;
  std::unique_ptr<Shards> shards_;
};

/// One thread's lock-free cache in front of a pool. Make one for each piece of a file.
class Interner {
 public:
  explicit Interner(SymbolPool& pool) : pool_(&pool) {}

  Symbol operator()(std::string_view text);

 private:
  SymbolPool* pool_;
  std::array<Symbol, 2048> recent_{};
};

}  // namespace tracemill

template <>
struct std::hash<tracemill::Symbol> {
  std::size_t operator()(tracemill::Symbol symbol) const noexcept {
    constexpr std::size_t spread_over_high_bits = 0x9E3779B97F4A7C15U;
    return symbol.hash() * spread_over_high_bits;
  }
};
