// The tables of history.db. docs/nightly.md describes them.
#pragma once

#include <span>

#include "stages/history/database.hpp"

namespace tracemill::history {

/// Entry n takes a store from version n to n + 1. Add to the end, and never edit a released one.
std::span<const char* const> store_migrations();

/// Applies the migrations that the database lacks, all or none. Throws, and changes nothing, if it
/// is newer than they are or is not a history store.
void migrate(Database& database, std::span<const char* const> migrations);

}  // namespace tracemill::history
