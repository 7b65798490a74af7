#include "stages/formats/csv_output.hpp"

namespace tracemill {

void CsvOutput::write(std::string_view rows) {
  if (rows.empty()) return;
  if (file_ == nullptr) {
    file_ =
        folder_ == Folder::job ? &context_->create_job_file(path_) : &context_->create_file(path_);
    file_->write(header_ + '\n');
  }
  file_->write(rows);
}

}  // namespace tracemill
