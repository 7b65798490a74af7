#include "engine/flow/stage_run.hpp"

#include <fmt/core.h>

#include "engine/system/event_loop.hpp"

namespace tracemill::engine {
namespace {

void check_output(const StageType& type, const Rows& rows) {
  using Output = StageType::Output;
  const std::string_view emitted =
      rows.type() != nullptr ? rows.type()->name : std::string_view("table");
  const bool as_declared =
      type.output == Output::like_input ||
      (type.output == Output::table && rows.type() == nullptr) ||
      (type.output == Output::records && rows.type() != nullptr &&
       emitted == type.output_type->name && rows.type()->size == type.output_type->size);
  if (!as_declared) {
    throw std::logic_error(fmt::format("it emitted {} rows, which it does not declare", emitted));
  }
}

}  // namespace

StageRun::StageRun(const Node& node, std::size_t index, Pass& pass, Scheduler& scheduler,
                   const Runtime& runtime)
    : node_(&node),
      index_(index),
      pass_(&pass),
      scheduler_(&scheduler),
      runtime_(&runtime),
      wanted_(!node.on_demand) {}

void StageRun::connect() {
  for (const Wire& wire : node_->wires) {
    if (StageRun* producer = pass_->stages[wire.producer].get()) {
      ++producer->consumers_;
      inboxes_.push_back({wire});
    }
  }
}

void StageRun::receive(const Message& message) {
  if (message.kind != Message::Kind::wake) {
    const std::lock_guard lock(mail_mutex_);
    mail_.push_back(message);
    mail_.back().pass = nullptr;  // the pass owns this mail, and must not own itself
  }
  wake();
}

void StageRun::wake() {
  if (wakes_++ != 0) return;  // whoever is advancing will go round again
  const Metering metering(*node_->meter);
  for (std::size_t served = 1; served != 0; served = (wakes_ -= served)) advance();
}

void StageRun::advance() {
  for (bool moved = true; moved;) {
    sort_mail();
    if (state_ == State::ended) return;
    if (runtime_->loop->interrupted() != 0) {
      state_ = State::failing;
      failed_ = true;
    }
    moved = settle_one();
    try {
      moved |= step();
    } catch (...) {
      fail_in_turn(std::current_exception());
      moved = true;
    }
  }
}

void StageRun::sort_mail() {
  std::unique_lock lock(mail_mutex_);
  const std::vector<Message> mail = std::exchange(mail_, {});
  lock.unlock();
  for (const Message& message : mail) {
    for (std::size_t at = 0; at < inboxes_.size(); ++at) {
      if (inboxes_[at].wire.producer != message.producer) continue;
      file_message(message, inboxes_[at], at == current_inbox_);
    }
  }
}

void StageRun::file_message(const Message& message, Inbox& inbox, bool is_current) {
  if (message.kind != Message::Kind::batch) {
    inbox.total = message.sequence;
    inbox.failed = message.kind == Message::Kind::failure;
    return;
  }
  Delivery delivery{message.rows, message.parcel};
  if (state_ == State::ended) return acknowledge(delivery, message.producer);
  if (!is_current) {
    try {
      delivery.parcel->park(delivery.rows, pass_->backlog);
    } catch (...) {
      fail_in_turn(std::current_exception());
    }
    acknowledge(delivery, message.producer);
  }
  inbox.waiting.emplace(message.sequence, std::move(delivery));
}

void StageRun::acknowledge(Delivery& delivery, std::size_t producer) {
  if (std::exchange(delivery.acknowledged, true) || !delivery.parcel->acknowledge()) return;
  --pass_->stages[producer]->unacknowledged_;
  scheduler_->wake(pass_->shared_from_this(), producer);
}

void StageRun::demand(std::size_t producer) {
  if (pass_->stages[producer]->wanted_.exchange(true)) return;
  scheduler_->wake(pass_->shared_from_this(), producer);
}

bool StageRun::settle_one() {
  if (slots_.empty() || !slots_.front()->ready) return false;
  const std::shared_ptr<Slot> slot = std::move(slots_.front());
  slots_.pop_front();
  const std::function<void()> then = std::exchange(slot->then, {});
  if (failed_) return true;
  try {
    if (slot->error) std::rethrow_exception(slot->error);
    settling_ = true;
    then();
  } catch (...) {
    report_failure(std::current_exception());
  }
  settling_ = false;
  return true;
}

bool StageRun::step() {
  switch (state_) {
    case State::unborn:
      if (!wanted_) return false;
      if (workspace().capture() != nullptr && node_->type->applies_to != nullptr) {
        node_->type->applies_to(
            *workspace().capture());  // only to have it throw here; see `applies`
      }
      stage_ = node_->type->create(context_);
      state_ = State::taking;
      return true;
    case State::taking:
      return take_input();
    case State::finishing:
      return resume_finish();
    case State::finished:
    case State::failing:
      // Deferred work may still be using the stage.
      if (slots_.empty()) end();
      return false;
    case State::ended:
      break;
  }
  return false;
}

bool StageRun::take_input() {
  if (current_inbox_ == inboxes_.size()) {
    if (!slots_.empty()) return false;
    if (node_->type->finish != nullptr) finish_ = node_->type->finish(stage_.get());
    state_ = State::finishing;
    return true;
  }
  Inbox& inbox = inboxes_[current_inbox_];
  const StageType::Input& port = node_->type->inputs[inbox.wire.port];
  demand(inbox.wire.producer);
  if (inbox.taken == inbox.total) {
    if (!slots_.empty()) return false;
    if (inbox.failed && port.need == Need::required) throw UpstreamFailure();
    ++current_inbox_;
    return true;
  }

  const auto next = inbox.waiting.find(inbox.taken);
  if (next == inbox.waiting.end() || !has_room()) return false;
  Delivery& delivery = next->second;
  const Rows rows = delivery.rows.empty() ? delivery.parcel->reload() : delivery.rows;
  if (node_->type->scope == Scope::batch) {
    context_.defer([this, &port, rows] { return port.take(stage_.get(), rows); },
                   [this](Rows mapped) { emit(std::move(mapped)); });
  } else {
    port.take(stage_.get(), rows);
  }
  acknowledge(delivery, inbox.wire.producer);
  inbox.waiting.erase(next);
  ++inbox.taken;
  return true;
}

bool StageRun::resume_finish() {
  if (!has_room() || (pause_ == Pause::until_settled && !slots_.empty())) return false;
  const std::optional<Pause> pause = finish_.advance();
  pause_ = pause.value_or(Pause::until_room);
  if (!pause) state_ = State::finished;
  return true;
}

std::shared_ptr<StageRun::Slot> StageRun::add_slot(std::function<void()> then) {
  slots_.push_back(std::make_shared<Slot>());
  slots_.back()->then = std::move(then);
  return slots_.back();
}

void StageRun::defer(std::function<void()> work, std::function<void()> then) {
  scheduler_->spawn([this, keep_alive = pass_->shared_from_this(), slot = add_slot(std::move(then)),
                     work = std::move(work)]() mutable {
    try {
      const Metering metering(*node_->meter);
      std::exchange(work, {})();  // what it captured goes before the stage can
    } catch (...) {
      slot->error = std::current_exception();
    }
    slot->ready = true;
    wake();
  });
}

void StageRun::defer_outside(const std::function<void(std::function<void()>)>& start,
                             std::function<void()> then) {
  start([this, pass = pass_->shared_from_this(), slot = add_slot(std::move(then)),
         stop_waiting = scheduler_->await_outside()]() mutable {
    slot->ready = true;
    scheduler_->wake(std::exchange(pass, {}), index_);
    stop_waiting();
  });
}

const Source& StageRun::open(const InputFile& file, bool as_text) {
  opened_a_file_ = true;
  return workspace().open(file, as_text);
}

void StageRun::emit(Rows rows) {
  if (rows.empty()) return;
  check_output(*node_->type, rows);
  if (settling_ || slots_.empty()) return send(rows);
  add_slot([this, rows = std::move(rows)] { send(rows); })->ready = true;
}

void StageRun::send(const Rows& rows) {
  node_->meter->records_emitted += rows.size();
  const std::uint64_t sequence = sent_++;
  if (consumers_ == 0) return;
  ++unacknowledged_;
  scheduler_->broadcast({pass_->shared_from_this(), Message::Kind::batch, index_, sequence, rows,
                         std::make_shared<Parcel>(consumers_)});
}

StagedFile& StageRun::create_file(std::string path) {
  const Capture* capture = workspace().capture();
  return files_.emplace_back(
      *runtime_->out,
      WrittenFile{std::move(path), capture != nullptr ? capture->name : "", node_->name});
}

// Effects issued before the error still happen, so what consumers get never depends on timing.
void StageRun::fail_in_turn(std::exception_ptr error) {
  state_ = State::failing;
  const std::shared_ptr<Slot> slot = add_slot({});
  slot->error = std::move(error);
  slot->ready = true;
}

void StageRun::report_failure(const std::exception_ptr& error) {
  state_ = State::failing;
  failed_ = true;
  Problem problem{.severity = Severity::damage, .code = "stage_failed", .stage = node_->name};
  try {
    std::rethrow_exception(error);
  } catch (const UpstreamFailure&) {
    if (!node_->is_root) return;
    problem.code = "stage_skipped";
    problem.message = fmt::format("stage '{}' wrote nothing, since its input failed", node_->name);
  } catch (const InputError& cause) {
    problem.place = cause.place();
    problem.message = cause.what();
  } catch (const std::exception& cause) {
    problem.message = fmt::format("stage '{}' failed: {}", node_->name, cause.what());
  } catch (...) {
    problem.message =
        fmt::format("stage '{}' threw something that is not an exception", node_->name);
  }
  workspace().problems().add(std::move(problem));
  workspace().count_failure();
}

void StageRun::end() {
  finish_ = {};
  stage_.reset();
  try {
    // Closing can fail where renaming hardly can, so a stage's files appear together or not at all.
    for (StagedFile& file : files_) {
      if (!failed_) file.close();
    }
    for (StagedFile& file : files_) {
      if (!failed_) workspace().add_file(file.publish());
    }
  } catch (...) {
    report_failure(std::current_exception());
  }
  files_.clear();
  state_ = State::ended;
  const bool is_reader = node_->type->inputs.empty() || opened_a_file_;
  if (is_reader && consumers_ > 0) workspace().count_reader(sent_ > 0);

  for (Inbox& inbox : inboxes_) {
    for (auto& [sequence, delivery] : inbox.waiting) acknowledge(delivery, inbox.wire.producer);
    inbox.waiting.clear();
    demand(inbox.wire.producer);  // or it would never start, and so never end
  }
  scheduler_->broadcast({pass_->shared_from_this(),
                         failed_ ? Message::Kind::failure : Message::Kind::end, index_, sent_});
  --pass_->unfinished;
}

}  // namespace tracemill::engine
