#include <map>

#include "stages/communication/names.hpp"
#include "stages/communication/nested_file.hpp"
#include "stages/communication/record_json.hpp"
#include "stages/communication/register.hpp"
#include "stages/timeline/framework.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::communication {
namespace {

void write_link(JsonWriter& json, const LinkTransfer& link) {
  json.key(link_key(link.source, link.target)).begin_object();
  json.key(field::transport);
  link.transport == unnamed_transport ? json.null() : json.text(link.transport.view());
  json.key(field::transit_size).real(link.size_mb);
  json.key(field::transit_time).real(link.transit_ms);
  json.key(field::bandwidth).real(link.bandwidth_gb_s);
  if (link.pick != Pick::total) json.key(field::operator_name).text(link.name.view());
  json.end_object();
}

std::string format_section(const std::vector<const LinkTransfer*>& links, bool point_to_point) {
  OrderedMap<std::string, std::vector<const LinkTransfer*>> rows;
  for (const LinkTransfer* link : links) {
    if (link->point_to_point != point_to_point) continue;
    rows[join_key(row_name(*link), link->group.view())].push_back(link);
  }
  std::string out;
  JsonWriter json(out);
  for (const auto& [key, row] : rows) {
    json.key(key).begin_object();
    for (const LinkTransfer* link : row) write_link(json, *link);
    json.end_object();
  }
  return out;
}

class MatrixWriter {
 public:
  explicit MatrixWriter(Context& context)
      : style_(timeline::framework_of(context.capture()).files),
        file_(context, std::string(results_folder) + "/communication_matrix.json",
              NestedFile::IfEmpty::list) {}

  void take_steps(const Batch<StepWindow>& steps) {
    for (const StepWindow& window : steps) is_unnumbered_ = style_.leaves_unnumbered(window);
  }

  void take(const Batch<LinkTransfer>& picks) {
    batches_.push_back(picks);
    for (const LinkTransfer& link : picks) {
      if (link.selected) steps_[link.step].push_back(&link);
    }
  }

  Routine finish() {
    for (const auto& step : steps_) {
      for (const bool point_to_point : classes) {
        file_.add(step_key(step.first, is_unnumbered_), class_key(point_to_point),
                  [&step, point_to_point] { return format_section(step.second, point_to_point); });
      }
      co_yield Pause::until_room;
    }
    co_yield Pause::until_settled;
    file_.finish();
  }

 private:
  static constexpr std::array<bool, 2> classes = {true, false};

  const timeline::FileStyle& style_;
  bool is_unnumbered_ = false;
  NestedFile file_;
  std::vector<Rows> batches_;  // what steps_ points into
  std::map<std::int64_t, std::vector<const LinkTransfer*>> steps_;
};

}  // namespace

void register_matrix_writer(Registry& registry) {
  registry
      .add<MatrixWriter>("communication_matrix_writer", Scope::capture,
                         "Writes communication_matrix.json: link records by step and class. An "
                         "analysed capture keeps its own.")
      .input("steps", &MatrixWriter::take_steps,
             "for torch_npu, whose one key is `step` without markers", Need::optional)
      .input("picks", &MatrixWriter::take, "the picks and totals, from link_picks")
      .only_if(needs_communication_files);
}

}  // namespace tracemill::communication
