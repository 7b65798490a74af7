#include "stages/verify/verifier.hpp"

#include <array>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "stages/verify/listings.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::verify {
namespace {

constexpr std::string_view wiring = R"(extends: base
transforms:
  exported_events: {type: msprof_timeline, inputs: {events: msprof}}
  decoded_events:  {type: msprof_timeline, inputs: {events: [raw_events, raw_overlap]}}
sinks:
  verifier:
    type: raw_verifier
    inputs:
      exported_kernels: kernel_rows
      decoded_kernels: raw_kernels
      exported_events: exported_events
      decoded_events: decoded_events
      exported_operators: comm_json
      decoded_operators: raw_operators
      exported_links: comm_matrix_json
      decoded_links: raw_links
      decoded_tables: [raw_op_table, raw_api_table]
)";

enum Side { exported, decoded };

class Verifier {
 public:
  explicit Verifier(Context& context) : context_(context) {}

  template <Side side, class Record>
  void take(const Batch<Record>& batch) {
    auto& all = std::get<std::vector<Record>>(records_[side]);
    all.insert(all.end(), batch.begin(), batch.end());
  }

  Routine finish() {
    for (const char* table : {role::op_statistic, role::api_statistic}) {
      Routine reading = read_exported(table);
      co_yield reading;
    }
    compare_parts();
    if (compared_ == 0) co_return;
    context_.create_file(result_file).write(text_);
    if (differing_ == 0) co_return;
    context_.report(differs, {},
                    fmt::format("{} of {} differ between the export and the raw data",
                                with_thousands(differing_), counted(compared_, "record")));
  }

 private:
  using Records = std::tuple<std::vector<Kernel>, std::vector<Event>, std::vector<CarriedRows>,
                             std::vector<CommunicationOperator>, std::vector<LinkTransfer>>;

  Routine read_exported(const char* table_role) {
    const Capture& capture = context_.capture();
    // The host's calls belong to no device.
    const bool is_hosts = std::string_view(table_role) == role::api_statistic;
    CsvTable table(context_, capture.files_of(table_role),
                   is_hosts ? CsvSpec() : export_spec(capture, {{device_id_column}}));
    const std::string header = table.header_row();
    Routine reading = table.read_into(
        std::get<std::vector<CarriedRows>>(records_[exported]), [&](CsvRows& row, Interner&) {
          return CarriedRows{table_role, header, std::string(row.row())};
        });
    co_yield reading;
  }

  void compare_parts() {
    SymbolPool& symbols = context_.symbols();
    compare_part<Kernel>("Kernels", role::op_summary, list_kernels);
    compare_part<CarriedRows>("Kernel statistics", role::op_statistic, [&](const auto& tables) {
      return list_rows(tables, role::op_statistic, {"OP Type", "Core Type"}, symbols);
    });
    compare_part<CarriedRows>("Call statistics", role::api_statistic, [&](const auto& tables) {
      return list_rows(tables, role::api_statistic, {"Level", "API Name"}, symbols);
    });
    const auto compare_layer = [&](std::string_view title, Layer layer) {
      compare_part<Event>(title, role::timeline,
                          [&](const auto& events) { return list_slices(events, layer, symbols); });
    };
    compare_layer("CANN layer", Layer::cann);
    compare_layer("Ascend Hardware layer", Layer::hardware);
    compare_layer("Communication layer", Layer::communication);
    compare_part<Event>("Overlap Analysis layer", role::timeline, list_overlap);
    compare_part<Event>("Flows", role::timeline,
                        [&](const auto& events) { return list_flows(events, symbols); });
    compare_part<CommunicationOperator>(
        "Communication operators", role::communication,
        [&](const auto& operators) { return list_operators(operators, symbols); });
    compare_part<LinkTransfer>("Communication links", role::communication_matrix,
                               [&](const auto& links) { return list_links(links, symbols); });
  }

  template <class Record, class List>
  void compare_part(std::string_view title, std::string_view file_role, const List& list) {
    const Listing theirs = list(std::get<std::vector<Record>>(records_[exported]));
    const Listing ours = list(std::get<std::vector<Record>>(records_[decoded]));
    if (theirs.entries.empty() && ours.entries.empty()) return;
    text_ += fmt::format("  {:<25}", title);
    if (context_.capture().files_of(file_role).empty()) {
      const std::string cause = fmt::format("the export has no {} file", file_role);
      text_ += fmt::format("not compared: {}\n", cause);
      context_.report(not_compared, {}, cause);
      return;
    }
    const Comparison found = compare(theirs, ours);
    compared_ += found.entries;
    differing_ += found.differing;
    const std::string all = with_thousands(found.entries);
    text_ += found.differing == 0
                 ? fmt::format("{} of {} agree\n", all, all)
                 : fmt::format("{} of {} differ\n", with_thousands(found.differing), all);
    for (const std::string& line : found.lines) text_ += fmt::format("    {}\n", line);
  }

  Context& context_;
  std::array<Records, 2> records_;  // by Side
  std::string text_;
  std::size_t compared_ = 0;
  std::size_t differing_ = 0;
};

}  // namespace

std::string_view pipeline_text() {
  return wiring;
}

void register_verifier(Registry& registry) {
  constexpr const char* theirs = "from the export";
  constexpr const char* ours = "from the raw data";
  registry
      .add<Verifier>("raw_verifier", Scope::capture,
                     "Compares what was decoded from raw data with msprof's export of it.")
      .input("exported_kernels", &Verifier::take<exported, Kernel>, theirs)
      .input("decoded_kernels", &Verifier::take<decoded, Kernel>, ours)
      .input("exported_events", &Verifier::take<exported, Event>, theirs)
      .input("decoded_events", &Verifier::take<decoded, Event>, ours)
      .input("exported_operators", &Verifier::take<exported, CommunicationOperator>, theirs)
      .input("decoded_operators", &Verifier::take<decoded, CommunicationOperator>, ours)
      .input("exported_links", &Verifier::take<exported, LinkTransfer>, theirs)
      .input("decoded_links", &Verifier::take<decoded, LinkTransfer>, ours)
      .input("decoded_tables", &Verifier::take<decoded, CarriedRows>, ours);
}

}  // namespace tracemill::verify
