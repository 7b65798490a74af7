// What can be learnt from a database outside a stage, without reading its large tables.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "stages/database/connection.hpp"
#include "stages/database/files.hpp"
#include "stages/formats/json_document.hpp"
#include "tracemill/context.hpp"

namespace tracemill::database {

/// A compressed database is unpacked into the system's temporary folder while this lives.
class Preview {
 public:
  /// `files` include those that accompany it. Throws InputError if it is no database.
  Preview(const InputFile& database, const std::vector<const InputFile*>& files);

  Connection& connection() { return connection_; }

 private:
  std::vector<std::unique_ptr<Source>> sources_;
  Connection connection_;
};

/// Damage is passed over here, as the tables' readers will report it.
struct Survey {
  Contents contents;
  /// How much each device did: its tasks, or else its busy time. Counted only if there are several.
  std::map<std::int64_t, double> work;
  std::map<std::int64_t, std::int64_t> ranks;  // by device
  std::string host;

  /// The main database comes first.
  void add_main(Connection& main);
  void add_analysis(Connection& analysis);
};

/// What META_DATA has of profiler_metadata.json, if anything. Throws InputError if it is not JSON.
std::optional<JsonDocument> declared_metadata(Connection& main);
/// The same for a stage's capture; empty without a main database.
std::optional<JsonDocument> declared_metadata(const Context& context);

/// The hashes of the communication groups that a capture's databases name; empty after damage.
std::set<std::string> groups_in(const Capture& capture);

/// A group's name in a main database, as the hash by which its operators know it.
std::string hash_of_group(std::string_view name);

}  // namespace tracemill::database
