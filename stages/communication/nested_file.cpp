#include "stages/communication/nested_file.hpp"

#include "tracemill/json_writer.hpp"

namespace tracemill::communication {

void NestedFile::add(std::string outer, std::string inner, std::function<std::string()> format) {
  context_.defer(std::move(format),
                 [this, outer = std::move(outer), inner = std::move(inner)](
                     const std::string& members) { write(outer, inner, members); });
}

void NestedFile::write(const std::string& outer, const std::string& inner,
                       std::string_view members) {
  if (members.empty() && if_empty_ == IfEmpty::omit) return;
  const bool is_first = file_ == nullptr;
  if (is_first) file_ = &context_.create_file(path_);

  std::string opening;
  const auto open = [&opening](std::string_view before, std::string_view key) {
    append_json_string(opening.append(before), key);
    opening += ":{";
  };
  if (is_first || outer != outer_) {
    open(is_first ? "{" : "}},", outer_ = outer);
    open("", inner_ = inner);
  } else if (inner != inner_) {
    open("},", inner_ = inner);
  }
  if (!opening.empty()) has_members_ = false;
  if (has_members_ && !members.empty()) opening += ',';
  has_members_ = has_members_ || !members.empty();
  file_->write(opening);
  file_->write(members);
}

void NestedFile::finish() {
  if (file_ != nullptr) file_->write("}}}\n");
}

}  // namespace tracemill::communication
