#include "tracemill/record.hpp"

#include <stdexcept>

#include "engine/data/record_types.hpp"
#include "tracemill/capture.hpp"

namespace tracemill {

namespace detail {

Description::Description(std::string_view name) {
  type_.name = name;
}
Description::~Description() = default;
Description::operator RecordType() const {
  return type_;
}

void Description::add(std::string_view name, ValueKind kind, std::string_view help,
                      RecordType::Field field) {
  type_.columns.push_back({std::string(name), kind, std::string(help)});
  type_.fields.push_back(std::move(field));
}

}  // namespace detail

namespace {

std::shared_ptr<const void> share_cells(std::vector<Value>&& cells) {
  const auto owner = std::make_shared<const std::vector<Value>>(std::move(cells));
  return {owner, owner->data()};
}

}  // namespace

Rows::Rows(const RecordType& type, std::shared_ptr<const void> records, std::size_t size)
    : type_(&type), records_(std::move(records)), size_(size) {}

const Columns& Rows::columns() const {
  static const Columns none;
  if (columns_) return *columns_;
  return type_ != nullptr ? type_->columns : none;
}

Value Rows::cell(std::size_t row, std::size_t column) const {
  if (ranked_ && column-- == 0) return Value::of_integer(origin_->rank);
  if (type_ == nullptr) {
    const Value& cell = static_cast<const Value*>(records_.get())[row * own_width() + column];
    return cell.kind() == ValueKind::text ? Value::of_view(cell.text()) : cell;
  }
  if (computed_ && !type_->fields[column].set) {
    const auto stored = find_column(computed_->columns(), type_->columns[column].name);
    if (stored) return computed_->cell(row, *stored);
  }
  Value cell =
      type_->fields[column].get(static_cast<const char*>(records_.get()) + row * type_->size);
  // A time field is an integer to its getter; only the column knows better.
  if (cell.kind() == ValueKind::integer && type_->columns[column].kind == ValueKind::time) {
    return Value::of_time(cell.integer());
  }
  return cell;
}

Rows Rows::pick(std::span<const std::size_t> rows) const {
  Rows picked = *this;
  picked.size_ = rows.size();
  if (computed_) picked.computed_ = std::make_shared<const Rows>(computed_->pick(rows));
  if (type_ == nullptr) {
    std::vector<Value> cells;
    cells.reserve(rows.size() * own_width());
    for (const std::size_t row : rows) {
      const Value* first = static_cast<const Value*>(records_.get()) + row * own_width();
      cells.insert(cells.end(), first, first + own_width());
    }
    picked.records_ = share_cells(std::move(cells));
    return picked;
  }
  const std::shared_ptr<void> records = type_->make_array(rows.size());
  for (std::size_t at = 0; at < rows.size(); ++at) {
    type_->assign(static_cast<char*>(records.get()) + at * type_->size,
                  static_cast<const char*>(records_.get()) + rows[at] * type_->size);
  }
  picked.records_ = records;
  return picked;
}

Rows Rows::with_origin(const Capture& capture) const {
  Rows rows = *this;
  rows.origin_ = &capture;
  if (!find_column(columns(), "rank")) {
    rows.columns_ = std::make_shared<const Columns>(with_rank_column(columns()));
    rows.ranked_ = true;
  }
  return rows;
}

Table::Table(Columns columns) : columns_(std::make_shared<const Columns>(std::move(columns))) {}

void Table::add(Value cell) {
  cells_.push_back(cell.kind() == ValueKind::text ? Value::of_text(std::string(cell.text()))
                                                  : std::move(cell));
}

std::size_t Table::size() const {
  return columns_->empty() ? 0 : cells_.size() / columns_->size();
}

Rows Table::take() {
  if (size() * columns_->size() != cells_.size()) {
    throw std::logic_error("the last row of a Table lacks some cells");
  }
  Rows rows;
  rows.size_ = size();
  rows.columns_ = columns_;
  rows.records_ = share_cells(std::exchange(cells_, {}));
  return rows;
}

}  // namespace tracemill
