#include "stages/captures/peek.hpp"

#include <algorithm>
#include <system_error>

#include "engine/base/numbers.hpp"
#include "engine/base/text.hpp"
#include "engine/files/decode.hpp"
#include "engine/files/sources.hpp"
#include "stages/captures/file_name.hpp"
#include "stages/formats/csv_header.hpp"

namespace tracemill::captures {
namespace {

/// Holds a header and a row, even with every hardware counter and in UTF-16.
constexpr std::uint64_t table_head_bytes = 16 * 1024;

class TextSource final : public Source {
 public:
  TextSource(const std::string& name, std::string_view text) : name_(name), text_(text) {}

  const std::string& name() const override { return name_; }
  std::uint64_t size() const override { return text_.size(); }
  std::size_t read(std::uint64_t offset, std::span<char> buffer) const override {
    return offset < size() ? text_.copy(buffer.data(), buffer.size(), offset) : 0;
  }

 private:
  const std::string& name_;
  std::string_view text_;
};

std::string first_bytes(const Source& source, std::uint64_t max_bytes) {
  std::string bytes;
  if (!engine::is_compressed(source)) {
    bytes.resize(std::min(source.size(), max_bytes));
    bytes.resize(source.read(0, bytes));
    return bytes;
  }
  struct Enough {};
  try {
    const auto problem = engine::decompress(source, [&](std::string_view more) {
      bytes += more.substr(0, max_bytes - bytes.size());
      if (bytes.size() == max_bytes) throw Enough();
    });
    if (problem) throw InputError(problem->place, problem->message);
  } catch (const Enough&) {
    return bytes;
  }
  return bytes;
}

}  // namespace

std::string peek_text(const InputFile& file, std::uint64_t max_bytes) {
  std::string bytes;
  try {
    std::atomic<std::uint64_t> progress = 0;
    bytes = first_bytes(engine::InputSource(file, progress), max_bytes);
  } catch (const std::system_error& error) {
    throw InputError({file.name}, "cannot be read: " + error.code().message());
  }
  const TextSource source(file.name, bytes);
  if (!engine::is_utf16(source)) return bytes;
  std::string text;
  engine::transcode_utf16(source, [&](std::string_view more) { text += more; });
  return text;
}

std::optional<int> peek_device(const InputFile& table) {
  const CsvSpec spec{.columns = {{.name = "Device_id", .required = true}}};
  csv::Sample sample;
  try {
    sample = csv::take_sample(peek_text(table, table_head_bytes), spec);
  } catch (const InputError&) {
    return std::nullopt;  // the table's reader will say what is wrong
  }
  const std::vector<std::string> names = csv::standard_names(sample.header, spec);
  const std::size_t column = std::find(names.begin(), names.end(), "Device_id") - names.begin();
  if (column == names.size() || sample.rows.empty() || column >= sample.rows.front().size()) {
    return std::nullopt;
  }
  const auto device = parse_integer(trim(sample.rows.front()[column]));
  if (!device || *device < 0 || *device > max_rank) return std::nullopt;
  return static_cast<int>(*device);
}

}  // namespace tracemill::captures
