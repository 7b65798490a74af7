// One stage at work on one capture, or on the job.
//
// It is an actor: any thread may wake it, and one at a time advances it as far as it can go. It
// never blocks. It takes a batch, or resumes its `finish`, only while it has fewer than a window of
// batches and deferred pieces under way. A consumer returns that credit when it has processed a
// batch, or at once if the batch's input must wait its turn. So a stage waits only for consumers
// that are reading it, and in an acyclic graph someone can always move.
#pragma once

#include <deque>
#include <exception>
#include <map>

#include "engine/files/staged_file.hpp"
#include "engine/flow/pass.hpp"

namespace tracemill::engine {

class StageRun {
 public:
  StageRun(const Node& node, std::size_t index, Pass& pass, Scheduler& scheduler,
           const Runtime& runtime);

  /// Called once its producers exist.
  void connect();
  void receive(const Message& message);

  // For Context.

  const Node& node() const { return *node_; }
  const Runtime& runtime() const { return *runtime_; }
  Workspace& workspace() const { return *pass_->workspace; }
  /// In a revisit, a producer that has reported its problems already.
  bool is_repeat() const { return node_->phase != pass_->phase; }
  const Wire& current_wire() const { return inboxes_.at(current_inbox_).wire; }
  const Source& open(const InputFile& file, bool as_text);
  void emit(Rows rows);
  void defer(std::function<void()> work, std::function<void()> then);
  /// `start` gets a function to call, from any thread, when `then` may run.
  void defer_outside(const std::function<void(std::function<void()>)>& start,
                     std::function<void()> then);
  StagedFile& create_file(std::string path);

 private:
  enum class State { unborn, taking, finishing, finished, failing, ended };

  struct Delivery {
    Rows rows;  // empty if they are parked
    std::shared_ptr<Parcel> parcel;
    bool acknowledged = false;
  };

  struct Inbox {
    Wire wire;
    std::map<std::uint64_t, Delivery> waiting;
    std::uint64_t taken = 0;
    std::optional<std::uint64_t> total;
    bool failed = false;
  };

  /// An effect that must wait for those issued before it.
  struct Slot {
    std::function<void()> then;
    std::exception_ptr error;
    std::atomic<bool> ready = false;
  };

  void wake();
  void advance();
  void sort_mail();
  void file_message(const Message& message, Inbox& inbox, bool is_current);
  void acknowledge(Delivery& delivery, std::size_t producer);
  void demand(std::size_t producer);
  bool settle_one();
  bool step();
  bool take_input();
  bool resume_finish();
  bool has_room() const { return slots_.size() + unacknowledged_ < scheduler_->window(); }
  std::shared_ptr<Slot> add_slot(std::function<void()> then);
  void send(const Rows& rows);
  void fail_in_turn(std::exception_ptr error);
  void report_failure(const std::exception_ptr& error);
  void end();

  const Node* node_;
  std::size_t index_;
  Pass* pass_;
  Scheduler* scheduler_;
  const Runtime* runtime_;
  std::size_t consumers_ = 0;

  // Touched by any thread.
  std::atomic<std::size_t> wakes_ = 0;
  std::atomic<std::size_t> unacknowledged_ = 0;
  std::atomic<bool> wanted_;
  std::atomic<bool> opened_a_file_ = false;
  std::mutex mail_mutex_;
  std::vector<Message> mail_;

  // Touched only by the thread that is advancing.
  State state_ = State::unborn;
  bool failed_ = false;
  bool settling_ = false;
  std::vector<Inbox> inboxes_;
  std::size_t current_inbox_ = 0;
  std::deque<std::shared_ptr<Slot>> slots_;
  std::uint64_t sent_ = 0;
  std::deque<StagedFile> files_;
  Context context_{*this};
  std::shared_ptr<void> stage_;
  Routine finish_;
  Pause pause_ = Pause::until_room;
};

}  // namespace tracemill::engine
