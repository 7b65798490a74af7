#include "stages/generic/register.hpp"
#include "tracemill/json_writer.hpp"

namespace tracemill::generic {
namespace {

constexpr std::string_view jsonl_extension = ".jsonl";

std::string format_objects(const Rows& rows) {
  const Columns& columns = rows.columns();
  std::string text;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    JsonWriter json(text);
    json.begin_object();
    for (std::size_t column = 0; column < columns.size(); ++column) {
      json.key(columns[column].name).value(rows.cell(row, column));
    }
    json.end_object();
    text += '\n';
  }
  return text;
}

class JsonLines {
 public:
  explicit JsonLines(Context& context) : context_(context) {}

  void take(const Rows& rows) {
    if (file_ == nullptr) file_ = &create_chosen_file(context_, jsonl_extension);
    context_.defer([rows] { return format_objects(rows); },
                   [this](const std::string& text) { file_->write(text); });
  }

 private:
  Context& context_;
  OutputFile* file_ = nullptr;
};

}  // namespace

void register_jsonl(Registry& registry) {
  registry.add<JsonLines>("jsonl", Scope::capture, "Writes rows as JSON objects, one on each line.")
      .input("rows", &JsonLines::take, "any rows")
      .option(file_option(jsonl_extension))
      .check(check_file_option)
      .allow_job_scope();
}

}  // namespace tracemill::generic
