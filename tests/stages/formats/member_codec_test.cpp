// Every built-in record type reaches the job whole.
#include "stages/formats/member_codec.hpp"

#include <set>

#include "engine/data/record_types.hpp"
#include "engine/store/batch_codec.hpp"
#include "stages/builtin.hpp"
#include "stages/perfetto/records.hpp"
#include "tests/support/check.hpp"
#include "tracemill/ascend/communication.hpp"
#include "tracemill/ascend/kernels.hpp"
#include "tracemill/ascend/memory.hpp"
#include "tracemill/ascend/minddata.hpp"
#include "tracemill/ascend/timeline.hpp"

namespace tracemill::test {
namespace {

/// Gives every member another value than its default.
struct MemberChanger {
  template <class T>
  void change(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = !value;
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(1);
    } else if constexpr (std::is_arithmetic_v<T>) {
      value = static_cast<T>(++next);
    } else {
      boost::pfr::for_each_field(value, [this](auto& member) { this->change(member); });
    }
  }
  void change(std::string& text) { text = std::to_string(++next); }
  void change(Symbol& text) { text = symbols.intern(std::to_string(++next)); }
  template <class T>
  void change(std::optional<T>& value) {
    change(value.emplace());
  }
  template <class T>
  void change(std::vector<T>& items) {
    items.resize(2);
    for (T& item : items) change(item);
  }

  SymbolPool symbols;
  int next = 1;
};

TEST_CASE_TEMPLATE("every member survives being stored: ", Record, OperatorStatistic, Iteration,
                   HostRange, CpuOperator, OperatorShapes, Launch, StepWindow, StepTime, PoolEvent,
                   Allocation, MemorySample, DataOperator, DataOperatorSummary, LinkTransfer,
                   perfetto::TracePlan) {
  MemberChanger changer;
  std::vector<Record> records(2);
  changer.change(records[0]);
  const Batch<Record> sent(std::move(records));
  SymbolPool symbols;
  const Batch<Record> back(engine::decode_batch(engine::encode_batch(sent), sent.type(), symbols));
  REQUIRE(back.size() == 2);
  CHECK(encode_members(back[0]) == encode_members(sent[0]));
  CHECK(encode_members(back[1]) == encode_members(sent[1]));
  CHECK(encode_members(back[0]) != encode_members(back[1]));
}

TEST_CASE("members that are cut short or too long are refused") {
  SymbolPool symbols;
  Interner intern(symbols);
  const std::string bytes = encode_members(Iteration{.number = 7, .reductions = {{1, 2}}});
  CHECK(decode_members<Iteration>(bytes, intern).reductions.at(0).duration == 2);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    CHECK_THROWS(decode_members<Iteration>(bytes.substr(0, size), intern));
  }
  CHECK_THROWS(decode_members<Iteration>(bytes + 'x', intern));
}

TEST_CASE("no built-in record type loses fields on its way to the job") {
  Registry registry;
  register_builtin_stages(registry);
  const std::vector<const RecordType*> used = record_types(registry);
  const std::set types(used.begin(), used.end());
  REQUIRE(types.size() > 20);
  for (const RecordType* type : types) {
    CHECK_MESSAGE(is_stored_whole(*type), type->name, " needs a codec; see member_codec.hpp");
  }
}

}  // namespace
}  // namespace tracemill::test
