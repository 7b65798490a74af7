#include "engine/store/batch_codec.hpp"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include "engine/files/stored.hpp"

namespace tracemill::engine {
namespace {

void require(bool condition) {
  if (!condition) throw std::runtime_error("stored records are corrupt; run again with --force");
}

class CellWriter {
 public:
  explicit CellWriter(stored::Batch& message) : message_(&message) {}

  void add(const Value& cell) {
    message_->mutable_kinds()->push_back(static_cast<char>(cell.kind()));
    switch (cell.kind()) {
      case ValueKind::integer:
      case ValueKind::time:
        message_->add_integers(cell.integer());
        break;
      case ValueKind::real:
        message_->add_reals(cell.real());
        break;
      case ValueKind::text:
        message_->add_texts(index_of(cell.text()));
        break;
      case ValueKind::null:
        break;
    }
  }

 private:
  std::uint32_t index_of(std::string_view text) {
    if (const auto found = indexes_.find(text); found != indexes_.end()) return found->second;
    std::string* entry = message_->add_dictionary();
    *entry = text;
    return indexes_.emplace(*entry, message_->dictionary_size() - 1).first->second;
  }

  stored::Batch* message_;
  absl::flat_hash_map<std::string_view, std::uint32_t> indexes_;
};

class CellReader {
 public:
  explicit CellReader(const stored::Batch& message) : message_(&message) {
    require(message.kinds().size() == message.rows() * message.columns_size());
  }

  Value next() {
    switch (static_cast<ValueKind>(message_->kinds()[cell_++])) {
      case ValueKind::integer:
        return Value::of_integer(take(message_->integers(), integer_));
      case ValueKind::time:
        return Value::of_time(take(message_->integers(), integer_));
      case ValueKind::real:
        return Value::of_real(take(message_->reals(), real_));
      case ValueKind::text: {
        const std::size_t entry = take(message_->texts(), text_);
        require(entry < static_cast<std::size_t>(message_->dictionary_size()));
        return Value::of_view(message_->dictionary(static_cast<int>(entry)));
      }
      case ValueKind::null:
        break;
    }
    return {};
  }

 private:
  template <class List>
  static typename List::value_type take(const List& list, int& position) {
    require(position < list.size());
    return list[position++];
  }

  const stored::Batch* message_;
  std::size_t cell_ = 0;
  int integer_ = 0;
  int real_ = 0;
  int text_ = 0;
};

Rows decode_table(const stored::Batch& message) {
  Columns columns;
  for (const stored::Column& column : message.columns()) {
    columns.push_back({column.name(), static_cast<ValueKind>(column.kind())});
  }
  Table table(std::move(columns));
  CellReader cells(message);
  for (std::size_t count = message.kinds().size(); count > 0; --count) table.add(cells.next());
  return table.take();
}

}  // namespace

class BatchDecoder {
 public:
  BatchDecoder(const stored::Batch& message, const RecordType& type, SymbolPool& symbols)
      : message_(&message),
        type_(&type),
        array_(type.make_array(message.rows())),
        intern_(symbols) {}

  Rows decode_with_codec() {
    require(type_->decode &&
            message_->rows() == static_cast<std::size_t>(message_->encoded_size()));
    for (int row = 0; row < message_->encoded_size(); ++row) {
      type_->decode(record(row), message_->encoded(row), intern_);
    }
    return {*type_, array_, message_->rows()};
  }

  Rows decode_fields() {
    std::vector<const RecordType::Field*> fields;
    Columns computed_columns;
    for (const stored::Column& column : message_->columns()) {
      const auto index = find_column(type_->columns, column.name());
      fields.push_back(index ? &type_->fields[*index] : nullptr);
      if (index && !fields.back()->set) computed_columns.push_back(type_->columns[*index]);
    }
    Table computed(std::move(computed_columns));
    CellReader cells(*message_);
    for (std::size_t row = 0; row < message_->rows(); ++row) {
      for (const RecordType::Field* field : fields) {
        Value cell = cells.next();
        if (field == nullptr) continue;
        field->set ? field->set(record(row), cell, intern_) : computed.add(std::move(cell));
      }
    }
    Rows rows(*type_, array_, message_->rows());
    if (computed.size() > 0) rows.computed_ = std::make_shared<const Rows>(computed.take());
    return rows;
  }

  static Rows with_records(Rows rows, std::shared_ptr<const void> records) {
    rows.records_ = std::move(records);
    return rows;
  }

 private:
  void* record(std::size_t row) { return static_cast<char*>(array_.get()) + row * type_->size; }

  const stored::Batch* message_;
  const RecordType* type_;
  std::shared_ptr<void> array_;
  Interner intern_;
};

WeakRows::WeakRows(const Rows& rows)
    : shell_(BatchDecoder::with_records(rows, nullptr)), records_(rows.records()) {}

std::optional<Rows> WeakRows::lock() const {
  std::shared_ptr<const void> records = records_.lock();
  if (!records) return std::nullopt;
  return BatchDecoder::with_records(shell_, std::move(records));
}

std::string encode_batch(const Rows& rows) {
  stored::Batch message;
  message.set_format(stored_format);
  message.set_rows(rows.size());
  const RecordType* type = rows.type();
  if (type != nullptr) message.set_record_type(type->name);

  if (type != nullptr && type->encode) {
    const auto* records = static_cast<const char*>(rows.records().get());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      message.add_encoded(type->encode(records + row * type->size));
    }
    return message.SerializeAsString();
  }

  for (const Column& column : rows.columns()) {
    stored::Column* stored = message.add_columns();
    stored->set_name(column.name);
    stored->set_kind(static_cast<std::uint32_t>(column.kind));
  }
  CellWriter cells(message);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (int column = 0; column < message.columns_size(); ++column)
      cells.add(rows.cell(row, column));
  }
  return message.SerializeAsString();
}

Rows decode_batch(std::string_view bytes, const RecordType* type, SymbolPool& symbols) {
  stored::Batch message;
  require(message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())));
  if (message.format() > stored_format) {
    throw std::runtime_error("the records were stored by a newer tracemill; use that one");
  }
  require(message.rows() <= bytes.size() || message.columns().empty());
  if (type == nullptr) return decode_table(message);

  require(message.record_type() == type->name);
  BatchDecoder decoder(message, *type, symbols);
  return message.encoded().empty() ? decoder.decode_fields() : decoder.decode_with_codec();
}

}  // namespace tracemill::engine
