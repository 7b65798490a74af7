// The coroutine through which the engine pulls a reader, or a long finish, a batch at a time.
#pragma once

#include <coroutine>
#include <optional>
#include <utility>

namespace tracemill {

enum class Pause {
  /// Go on when consumers have room. Yield this after each emit or defer.
  until_room,
  /// Go on when every deferred `then` has run.
  until_settled,
};

/// The return type of a `finish` that pauses:
///
///   Routine finish() {
///     for (const InputFile* file : files) {
///       context_.emit(parse(*file));
///       co_yield Pause::until_room;
///     }
///   }
///
/// Its locals die when it returns or throws, perhaps before deferred work has run, so what that
/// work uses belongs in the stage or in the work's own captures.
/// To run another Routine inside it, name it and yield the name. (GCC 12 can destroy a temporary
/// in a co_yield expression twice, so temporaries are not accepted.)
class [[nodiscard]] Routine {
 public:
  struct promise_type {
    Pause pause = Pause::until_room;
    Routine* inner = nullptr;

    Routine get_return_object() { return Routine(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(Pause next) noexcept {
      pause = next;
      return {};
    }
    std::suspend_always yield_value(Routine& routine) noexcept {
      inner = &routine;
      return {};
    }
    void return_void() noexcept {}
    /// Keeps it for `advance` to throw. Clang 16 destroys the locals twice if it leaves from here.
    void unhandled_exception() noexcept;
  };

  /// One that is already done.
  Routine() = default;
  Routine(Routine&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Routine& operator=(Routine&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Routine() {
    if (handle_) handle_.destroy();
  }

  /// Runs to the next pause. Empty when done.
  std::optional<Pause> advance();

 private:
  using Handle = std::coroutine_handle<promise_type>;
  explicit Routine(Handle handle) : handle_(handle) {}

  Handle handle_;
};

/// Its name in the first release.
using Steps = Routine;

}  // namespace tracemill
