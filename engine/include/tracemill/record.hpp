// Records, and the immutable batches in which they travel between stages.
//
// A record is a plain struct that describes its table view:
//
//   struct Loss {
//     std::int64_t step = 0;
//     double loss = 0;
//
//     static RecordType describe() {
//       return Describe<Loss>("loss").column("step", &Loss::step).column("loss", &Loss::loss);
//     }
//   };
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "tracemill/symbol.hpp"
#include "tracemill/value.hpp"

namespace tracemill {

struct Capture;

namespace engine {
class BatchDecoder;
}

/// What the engine knows of a record type. Made by Describe; types are told apart by name.
struct RecordType {
  struct Field {
    std::function<Value(const void* record)> get;
    std::function<void(void* record, const Value&, Interner&)> set;  // empty if computed
  };

  std::string name;
  Columns columns;
  std::vector<Field> fields;  // one for each column

  std::size_t size = 0;
  bool trivially_copyable = false;
  std::shared_ptr<void> (*make_array)(std::size_t count) = nullptr;
  void (*assign)(void* to, const void* from) = nullptr;

  std::function<std::string(const void* record)> encode;
  std::function<void(void* record, std::string_view bytes, Interner&)> decode;
};

namespace detail {

template <class T>
struct FieldTraits {
  static_assert(std::is_arithmetic_v<T>, "a column is a number, Symbol, string or an optional one");
  static constexpr bool is_real = std::is_floating_point_v<T>;
  static constexpr ValueKind kind = is_real ? ValueKind::real : ValueKind::integer;

  static Value get(T field) {
    return is_real ? Value::of_real(static_cast<double>(field))
                   : Value::of_integer(static_cast<std::int64_t>(field));
  }
  static T from(const Value& value, Interner& /*intern*/) {
    return is_real ? static_cast<T>(value.real()) : static_cast<T>(value.integer());
  }
};

template <>
struct FieldTraits<Symbol> {
  static constexpr ValueKind kind = ValueKind::text;
  static Value get(Symbol field) { return Value::of_view(field.view()); }
  static Symbol from(const Value& value, Interner& intern) { return intern(value.text()); }
};

template <>
struct FieldTraits<std::string> {
  static constexpr ValueKind kind = ValueKind::text;
  static Value get(const std::string& field) { return Value::of_view(field); }
  static std::string from(const Value& value, Interner& /*intern*/) {
    return std::string(value.text());
  }
};

template <class T>
struct FieldTraits<std::optional<T>> {
  static constexpr ValueKind kind = FieldTraits<T>::kind;
  static Value get(const std::optional<T>& field) {
    return field ? FieldTraits<T>::get(*field) : Value();
  }
  static std::optional<T> from(const Value& value, Interner& intern) {
    if (value.is_null()) return std::nullopt;
    return FieldTraits<T>::from(value, intern);
  }
};

/// The half of Describe that does not depend on the record, compiled once.
class Description {
 public:
  explicit Description(std::string_view name);
  ~Description();
  operator RecordType() const;

 protected:
  void add(std::string_view name, ValueKind kind, std::string_view help, RecordType::Field field);

  RecordType type_;
};

}  // namespace detail

/// Builds a RecordType. On an edge from a capture to the job, a record keeps the fields named by
/// `column` and `time` and no others, unless it has a `codec`. Its table view stays whole.
template <class Record>
class Describe : public detail::Description {
 public:
  explicit Describe(std::string_view name) : Description(name) {
    type_.size = sizeof(Record);
    type_.trivially_copyable = std::is_trivially_copyable_v<Record>;
    type_.make_array = [](std::size_t count) {
      return std::shared_ptr<void>(new Record[count](),
                                   [](void* array) { delete[] static_cast<Record*>(array); });
    };
    type_.assign = [](void* to, const void* from) { at(to) = at(from); };
  }

  /// A number, Symbol or std::string field, or a std::optional of one.
  template <class Field>
  Describe& column(std::string_view name, Field Record::*member, std::string_view help = {}) {
    add(name, detail::FieldTraits<Field>::kind, help, stored(member));
    return *this;
  }

  /// A Nanoseconds field, or a std::optional of one. It shows in microseconds: end `name` in _us.
  template <class Field>
  Describe& time(std::string_view name, Field Record::*member, std::string_view help = {}) {
    add(name, ValueKind::time, help, stored(member));
    return *this;
  }

  Describe& computed(std::string_view name, ValueKind kind, Value (*compute)(const Record&),
                     std::string_view help = {}) {
    add(name, kind, help, {.get = [compute](const void* record) { return compute(at(record)); }});
    return *this;
  }

  /// For records that hold more than their columns show. `decode` throws on bad bytes.
  Describe& codec(std::string (*encode)(const Record&),
                  Record (*decode)(std::string_view bytes, Interner&)) {
    type_.encode = [encode](const void* record) { return encode(at(record)); };
    type_.decode = [decode](void* record, std::string_view bytes, Interner& intern) {
      at(record) = decode(bytes, intern);
    };
    return *this;
  }

 private:
  static Record& at(void* record) { return *static_cast<Record*>(record); }
  static const Record& at(const void* record) { return *static_cast<const Record*>(record); }

  template <class Field>
  static RecordType::Field stored(Field Record::*member) {
    using Traits = detail::FieldTraits<Field>;
    return {
        .get = [member](const void* record) { return Traits::get(at(record).*member); },
        .set = [member](void* record, const Value& value,
                        Interner& intern) { at(record).*member = Traits::from(value, intern); }};
  }
};

template <class Record>
const RecordType& record_type() {
  static const RecordType type = Record::describe();
  return type;
}

/// A batch of any type, seen as a table. Cheap to copy; copies share the records.
class Rows {
 public:
  Rows() = default;
  /// `records` points at the first of `size` records of `type`, and keeps them alive.
  Rows(const RecordType& type, std::shared_ptr<const void> records, std::size_t size);

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  /// Rows that came from a capture to a job-scope stage start with a `rank` column.
  const Columns& columns() const;
  /// A text cell is valid while these rows are.
  Value cell(std::size_t row, std::size_t column) const;

  /// The given rows, of the same type and origin.
  Rows pick(std::span<const std::size_t> rows) const;

  /// Null for a Table.
  const RecordType* type() const { return type_; }
  const std::shared_ptr<const void>& records() const { return records_; }

  /// In a job-scope stage, the capture that the rows came from; otherwise null.
  const Capture* origin() const { return origin_; }

  /// The same rows as `capture`'s. When a job-scope stage feeds a capture-scope one, such rows go
  /// to that capture alone and select it for the revisit. Rows with no origin go to every capture.
  Rows with_origin(const Capture& capture) const;

 private:
  friend class Table;
  friend class engine::BatchDecoder;
  std::size_t own_width() const { return columns().size() - (ranked_ ? 1 : 0); }

  const RecordType* type_ = nullptr;
  std::shared_ptr<const void> records_;  // of a Table, its cells row by row
  std::size_t size_ = 0;
  std::shared_ptr<const Columns> columns_;  // null if they are the type's
  /// After a stored edge, a table of the computed columns, whose sources may not have crossed it.
  std::shared_ptr<const Rows> computed_;
  const Capture* origin_ = nullptr;
  bool ranked_ = false;
};

/// A batch whose record type is known: a contiguous range of const records.
template <class Record>
class Batch : public Rows {
 public:
  Batch() = default;
  Batch(std::vector<Record>&& records) : Rows(adopt(std::move(records))) {}
  /// `rows` must hold records of this type, which the engine ensures for a typed port.
  explicit Batch(const Rows& rows) : Rows(rows) {}

  const Record* begin() const { return static_cast<const Record*>(records().get()); }
  const Record* end() const { return begin() + size(); }
  const Record& operator[](std::size_t index) const { return begin()[index]; }

 private:
  static Rows adopt(std::vector<Record>&& records) {
    const auto owner = std::make_shared<const std::vector<Record>>(std::move(records));
    return {record_type<Record>(), {owner, owner->data()}, owner->size()};
  }
};

/// Builds rows whose columns are known only at run time.
class Table {
 public:
  explicit Table(Columns columns);

  /// Adds the next cell, row by row, copying its text.
  void add(Value cell);
  /// The number of whole rows.
  std::size_t size() const;
  /// Takes the rows, leaving the table empty. Throws if the last row is incomplete.
  Rows take();

 private:
  std::shared_ptr<const Columns> columns_;
  std::vector<Value> cells_;
};

}  // namespace tracemill
