// The two text files through which a host's records name things.
#pragma once

#include <cstdint>
#include <utility>

#include <absl/container/flat_hash_map.h>

#include "tracemill/context.hpp"

namespace tracemill::raw {

/// An unknown key is named by its number. Thread-safe.
class Dictionaries {
 public:
  /// Of the stages that read them, one reports their damage and the others read `quietly`.
  Dictionaries(const Context& context, bool quietly);

  Symbol text(std::uint64_t hash) const;
  Symbol type(std::uint16_t level, std::uint64_t type) const;

  bool has_texts() const { return !texts_.empty(); }
  bool has_types() const { return !types_.empty(); }

 private:
  SymbolPool& symbols_;
  Symbol zero_;  // what most calls have for an item
  absl::flat_hash_map<std::uint64_t, Symbol> texts_;
  absl::flat_hash_map<std::pair<std::uint64_t, std::uint64_t>, Symbol> types_;
};

}  // namespace tracemill::raw
