// Declaring a stage. Built-in stages and plugins do it in the same way:
//
//   class LongestKernel {
//    public:
//     explicit LongestKernel(Context& context);
//     void take(const Batch<Kernel>& kernels);
//     void finish();  // optional; may return a Routine
//   };
//
//   registry.add<LongestKernel>("longest_kernel", Scope::capture, "Keeps the longest kernel.")
//       .input("kernels", &LongestKernel::take, "the kernels to search")
//       .output<Kernel>("one kernel");
//
// The engine makes one object for each capture, or one for the job. Inputs arrive one after the
// other, in the order of their declaration, and each input's batches in order, so a stage is
// deterministic without trying. Declare small look-up inputs first and the big stream last:
// batches wait, on disk if need be, until their input's turn. A reader is a stage with no inputs.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tracemill/context.hpp"
#include "tracemill/routine.hpp"

namespace tracemill {

enum class Scope {
  batch,    // one input, whose batches are mapped in parallel
  capture,  // a capture's batches in order, then `finish`
  job,      // every capture's batches in rank order, then `finish`
};

/// If a required input fails, the stage is skipped. An optional one just ends.
enum class Need { required, optional, one_or_more };

/// A stage's chance to find mistakes in a pipeline before anything runs.
class Check {
 public:
  virtual ~Check() = default;

  virtual const Options& options() const = 0;
  virtual Scope scope() const = 0;
  /// Null if the input is not wired, or if its columns depend on the data.
  virtual const Columns* input_columns(std::string_view port) const = 0;
  /// Reports a mistake at the option's line, or at the stage's if `option` is empty.
  virtual void error(std::string_view option, std::string message) = 0;
  /// States the columns of an `output_table`, so that consumers can be checked too.
  virtual void set_output_columns(Columns columns) = 0;
};

/// A declaration, as made by Registry::add. It drives validation, help and the reference page.
struct StageType {
  struct Input {
    std::string name;
    std::string help;
    Need need = Need::required;
    const RecordType* type = nullptr;  // null takes any rows
    /// Returns the mapped rows in batch scope, and nothing otherwise.
    std::function<Rows(void* stage, const Rows&)> take;
  };
  enum class Output { none, records, like_input, table };

  std::string name;
  std::string help;
  Scope scope = Scope::capture;
  std::vector<Input> inputs;
  Output output = Output::none;
  const RecordType* output_type = nullptr;
  std::string output_help;
  std::vector<Option> options;
  bool allows_job_scope = false;
  bool prepares_captures = false;
  /// A bit for each input. It lies where ABI 1 has padding.
  std::uint32_t ports_ignoring_spans = 0;
  void (*check)(Check&) = nullptr;
  bool (*applies_to)(const Capture&) = nullptr;
  std::function<std::shared_ptr<void>(Context&)> create;
  Routine (*finish)(void* stage) = nullptr;
  std::string plugin;  // the file it came from; empty if built in

  /// An alias is a marked entry whose `help` names the real type, since plugins fix this layout.
  static constexpr std::string_view alias_mark = "(alias)";
  bool is_alias() const { return output_help == alias_mark; }
};

template <class Stage>
class Declaration {
 public:
  explicit Declaration(StageType& type) : type_(&type) {}

  /// `Input` is Batch<SomeRecord>, or Rows to take any type.
  template <class Input>
  Declaration& input(const char* name, void (Stage::*take)(const Input&), const char* help,
                     Need need = Need::required) {
    type_->inputs.push_back({name, help, need, type_of(static_cast<const Input*>(nullptr)),
                             [take](void* stage, const Rows& rows) {
                               (static_cast<Stage*>(stage)->*take)(Input(rows));
                               return Rows();
                             }});
    return *this;
  }

  /// The input of a batch-scope stage. `map` is called from many threads at once.
  template <class Input, class Mapped>
  Declaration& map(const char* name, Mapped (Stage::*map)(const Input&) const, const char* help) {
    type_->inputs.push_back({name, help, Need::required,
                             type_of(static_cast<const Input*>(nullptr)),
                             [map](void* stage, const Rows& rows) -> Rows {
                               return (static_cast<const Stage*>(stage)->*map)(Input(rows));
                             }});
    return *this;
  }

  /// The stage never reads the spans of the last declared input's records, though it may pass those
  /// on. See Context::spans_are_read.
  Declaration& ignoring_spans() {
    type_->ports_ignoring_spans |= 1U << (type_->inputs.size() - 1);
    return *this;
  }

  template <class Record>
  Declaration& output(const char* help) {
    type_->output_type = &record_type<Record>();
    return set_output(StageType::Output::records, help);
  }
  /// The output has the type of the last declared input.
  Declaration& output_like_input(const char* help) {
    return set_output(StageType::Output::like_input, help);
  }
  Declaration& output_table(const char* help) { return set_output(StageType::Output::table, help); }

  Declaration& option(Option option) {
    type_->options.push_back(std::move(option));
    return *this;
  }
  Declaration& check(void (*check)(Check&)) {
    type_->check = check;
    return *this;
  }

  /// A pipeline may run it once over all captures, with `scope: job`.
  Declaration& allow_job_scope() {
    type_->allows_job_scope = true;
    return *this;
  }
  /// For other captures the stage ends empty, and what feeds only it does not run at all.
  Declaration& only_if(bool (*applies_to)(const Capture&)) {
    type_->applies_to = applies_to;
    return *this;
  }
  /// It runs before everything else, on the captures that discovery found to need preparing.
  /// Discovery is then repeated.
  Declaration& prepares_captures() {
    type_->prepares_captures = true;
    return *this;
  }

 private:
  static const RecordType* type_of(const Rows* /*tag*/) { return nullptr; }
  template <class Record>
  static const RecordType* type_of(const Batch<Record>* /*tag*/) {
    return &record_type<Record>();
  }

  Declaration& set_output(StageType::Output output, const char* help) {
    type_->output = output;
    type_->output_help = help;
    return *this;
  }

  StageType* type_;
};

class Registry {
 public:
  /// Throws if the name is taken.
  template <class Stage>
  Declaration<Stage> add(std::string_view name, Scope scope, std::string_view help) {
    StageType& type = add_type(name, scope, help);
    type.create = [](Context& context) {
      return std::shared_ptr<void>(new Stage(context),
                                   [](void* stage) { delete static_cast<Stage*>(stage); });
    };
    if constexpr (requires(Stage& stage) { stage.finish(); }) type.finish = &finish<Stage>;
    return Declaration<Stage>(type);
  }

  /// The untyped form of `add`: the caller fills in the rest.
  StageType& add_type(std::string_view name, Scope scope, std::string_view help);

  /// Lets pipelines call the type `name` by a former name too.
  void add_alias(std::string_view alias, std::string_view name);

  /// Follows aliases.
  const StageType* find(std::string_view name) const;
  const std::deque<StageType>& types() const { return types_; }

  /// Types added from now on are marked as this plugin file's.
  void set_plugin(std::string file) { plugin_ = std::move(file); }

 private:
  template <class Stage>
  static Routine finish(void* erased) {
    auto& stage = *static_cast<Stage*>(erased);
    if constexpr (std::is_void_v<decltype(stage.finish())>) {
      stage.finish();
      return {};
    } else {
      return stage.finish();
    }
  }

  std::deque<StageType> types_;
  std::string plugin_;
};

}  // namespace tracemill
