#include "engine/flow/parcel.hpp"

namespace tracemill::engine {

std::optional<std::uint64_t> Backlog::admit(std::string_view bytes) {
  if (in_memory_ + bytes.size() > memory_limit_) return file_->append(bytes);
  in_memory_ += bytes.size();
  return std::nullopt;
}

// Raw bytes will do on disk: the symbols and sources that they point to outlive the backlog.
Parcel::Parcel(const Rows& rows, std::size_t consumers, Backlog& backlog)
    : type_(rows.type()),
      size_(rows.size()),
      can_spill_(type_ != nullptr && type_->trivially_copyable && rows.origin() == nullptr),
      backlog_(&backlog),
      unacknowledged_(consumers) {}

Parcel::~Parcel() {
  if (parked_ && !spilled_at_) backlog_->release(size_ * type_->size);
}

void Parcel::park(Rows& rows) {
  if (!can_spill_) return;
  const std::lock_guard lock(mutex_);
  if (!parked_) {
    spilled_at_ =
        backlog_->admit({static_cast<const char*>(rows.records().get()), size_ * type_->size});
    parked_ = true;
  }
  if (spilled_at_) rows = {};
}

Rows Parcel::reload() const {
  const std::shared_ptr<void> records = type_->make_array(size_);
  const std::span bytes(static_cast<char*>(records.get()), size_ * type_->size);
  if (backlog_->file().read(*spilled_at_, bytes) != bytes.size()) {
    throw std::runtime_error("a temporary file in the output folder was cut short");
  }
  return {*type_, records, size_};
}

}  // namespace tracemill::engine
