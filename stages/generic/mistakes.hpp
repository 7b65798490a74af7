// A generic stage checks its options against columns in one piece of code, which runs twice: at
// validation, and on each batch, since some columns are known only once a file is open.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include <fmt/core.h>

#include "tracemill/stage.hpp"

namespace tracemill::generic {

/// Something wrong with an option's value. Whoever catches it knows which option.
class Mistake : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Mistakes {
 public:
  /// For a run, in which the first mistake fails the stage.
  Mistakes() = default;
  /// For validation, which lists them all.
  explicit Mistakes(Check& check) : check_(&check) {}

  void add(std::string_view option, std::string_view message) const {
    std::string text =
        option.empty() ? std::string(message) : fmt::format("{}: {}", option, message);
    if (check_ == nullptr) throw std::runtime_error(text);
    check_->error(option, std::move(text));
  }

  /// Calls `action`, and adds the Mistake that it throws, if any.
  template <class Action>
  void attempt(std::string_view option, Action action) const {
    try {
      action();
    } catch (const Mistake& mistake) {
      add(option, mistake.what());
    }
  }

 private:
  Check* check_ = nullptr;
};

}  // namespace tracemill::generic
