#include "tests/stages/diagnosis/job_script.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "stages/diagnosis/analysis_record.hpp"
#include "stages/diagnosis/diagnosis.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::test {
namespace {

constexpr std::int64_t epoch = 1'760'000'000'000'000'000;

std::int64_t ns(double ms) {
  return std::llround(ms * 1e6);
}

int type_index(digest::Communication& operators, const std::string& type) {
  const int index = std::ranges::find(operators.types(), type) - operators.types().begin();
  if (index == operators.types_size()) operators.add_types(type);
  return index;
}

int group_index(digest::Communication& operators, const std::string& hash) {
  const auto& groups = operators.groups();
  const int index = std::ranges::find(groups, hash, &digest::Group::hash) - groups.begin();
  if (index == groups.size()) operators.add_groups()->set_hash(hash);
  return index;
}

}  // namespace

JobScript::JobScript(int ranks, int ranks_per_host) : ranks_(ranks) {
  for (int number = 0; number < ranks; ++number) {
    Rank& rank = ranks_[number];
    rank.digest.mutable_work();  // so that it is not taken for one of the first release
    rank.now = rank.last_cut = epoch;
    rank.step.set_start_ns(epoch);
    rank.digest.set_format(1);
    rank.digest.set_has_step_markers(true);
    rank.digest.set_has_host_events(true);
    rank.digest.mutable_identity()->set_rank(number);
    rank.digest.mutable_identity()->set_host(fmt::format("node{}", number / ranks_per_host));
    rank.digest.mutable_activity()->set_start_ns(epoch);
  }
}

void JobScript::compute(int number, double ms, const std::string& type) {
  Rank& rank = ranks_[number];
  rank.last_kernel_end = rank.now += ns(ms);
  rank.piece_compute += ns(ms);
  rank.step.set_compute_ns(rank.step.compute_ns() + ns(ms));

  auto& types = *rank.digest.mutable_operator_types();
  const int index = std::ranges::find(types, type, &digest::OperatorType::type) - types.begin();
  if (index == types.size()) types.Add()->set_type(type);
  types[index].mutable_step_calls()->Resize(rank.digest.steps_size() + 1, 1);
  types[index].mutable_step_total_ns()->Resize(rank.digest.steps_size() + 1, 0);
  (*types[index].mutable_step_total_ns())[rank.digest.steps_size()] += ns(ms);
}

void JobScript::idle(int number, double ms) {
  Rank& rank = ranks_[number];
  rank.now += ns(ms);
  rank.step.set_idle_ns(rank.step.idle_ns() + ns(ms));
  rank.step.set_longest_pause_ns(std::max(rank.step.longest_pause_ns(), ns(ms)));
}

void JobScript::compute_with_gaps(int rank, double compute_ms, double idle_ms) {
  constexpr int kernels = 10;
  for (int i = 0; i < kernels; ++i) {
    idle(rank, idle_ms / kernels);
    compute(rank, compute_ms / kernels);
  }
}

void JobScript::fetch(int rank, double ms, double exposed_ms) {
  digest::Step& step = ranks_[rank].step;
  step.set_data_wait_ns(ns(ms));
  step.set_idle_in_fetch_ns(ns(exposed_ms));
  step.set_idle_ns(step.idle_ns() + ns(exposed_ms));
  ranks_[rank].now += ns(exposed_ms);
}

void JobScript::cut(Rank& rank) {
  if (rank.now == rank.last_cut) return;
  digest::Activity& activity = *rank.digest.mutable_activity();
  activity.add_length_ns(rank.now - rank.last_cut);
  activity.add_compute_ns(std::exchange(rank.piece_compute, 0));
  activity.add_tail_ns(rank.now - std::max(rank.last_cut, rank.last_kernel_end));
  rank.last_cut = rank.now;
}

void JobScript::communicate(int number, const std::string& group, const std::string& type,
                            std::int64_t end, double overlap_ms) {
  Rank& rank = ranks_[number];
  digest::Communication& operators = *rank.digest.mutable_communication();
  operators.add_type(type_index(operators, type));
  operators.add_group(group_index(operators, group));
  operators.add_sequence(rank.sequences[group]++);
  operators.add_start_delta_ns(rank.now - std::exchange(rank.last_start, rank.now));
  operators.add_duration_ns(end - rank.now);
  operators.add_bytes(1'000'000);
  if (!operators.fused().empty()) operators.mutable_fused()->Resize(operators.type_size(), false);
  cut(rank);
  if (overlap_ms > 0) compute(number, overlap_ms);
  digest::Step& step = rank.step;
  step.set_overlapped_communication_ns(step.overlapped_communication_ns() + ns(overlap_ms));
  step.set_exposed_communication_ns(step.exposed_communication_ns() + end - rank.now);
  rank.now = end;
  cut(rank);
}

void JobScript::meet(const std::vector<int>& members, const std::string& group, double transfer_ms,
                     const std::string& type, double overlap_ms) {
  std::int64_t last = 0;
  for (const int rank : members) last = std::max(last, ranks_[rank].now);
  for (const int rank : members) communicate(rank, group, type, last + ns(transfer_ms), overlap_ms);
}

void JobScript::send(int from, int to, const std::string& group, double transfer_ms) {
  const std::int64_t end = std::max(ranks_[from].now, ranks_[to].now) + ns(transfer_ms);
  communicate(from, group, "send", end, 0);
  communicate(to, group, "receive", end, 0);
}

void JobScript::link(int rank, const std::string& group, int source, int target, double megabytes,
                     double transit_ms, const std::string& transport) {
  digest::Communication& operators = *digest(rank).mutable_communication();
  digest::Link& link = *digest(rank).add_links();
  link.set_group(group_index(operators, group));
  link.set_type(type_index(operators, "allreduce"));
  link.set_source(source);
  link.set_target(target);
  link.set_transport(transport);
  link.set_megabytes(megabytes);
  link.set_transit_ms(transit_ms);
}

void JobScript::end_step() {
  for (Rank& rank : ranks_) {
    cut(rank);
    rank.step.set_number(rank.digest.steps_size() + 1);
    rank.step.set_end_ns(rank.now);
    *rank.digest.add_steps() = std::exchange(rank.step, {});
    rank.step.set_start_ns(rank.now);
    for (digest::OperatorType& type : *rank.digest.mutable_operator_types()) {
      type.mutable_step_calls()->Resize(rank.digest.steps_size(), 0);
      type.mutable_step_total_ns()->Resize(rank.digest.steps_size(), 0);
    }
  }
}

void JobScript::data_parallel(int steps, const std::function<void(int rank, int step)>& work) {
  std::vector<int> everyone(ranks_.size());
  std::iota(everyone.begin(), everyone.end(), 0);
  for (int step = 1; step <= steps; ++step) {
    for (const int rank : everyone) work(rank, step);
    meet(everyone, "world", 2);
    end_step();
  }
}

void JobScript::shift_clock(int rank, double ms) {
  digest::Digest& shifted = digest(rank);
  for (digest::Step& step : *shifted.mutable_steps()) {
    step.set_start_ns(step.start_ns() + ns(ms));
    step.set_end_ns(step.end_ns() + ns(ms));
  }
  shifted.mutable_activity()->set_start_ns(shifted.activity().start_ns() + ns(ms));
  (*shifted.mutable_communication()->mutable_start_delta_ns())[0] += ns(ms);
}

void JobScript::meet_in_kernel(const std::vector<int>& members, double ms,
                               const std::string& type) {
  for (const int rank : members) {
    auto& fused = *digest(rank).mutable_communication()->mutable_fused();
    fused.Resize(digest(rank).communication().type_size(), false);
    fused.Add(true);
  }
  meet(members, "kernels", ms, type);
  for (const int number : members) {
    Rank& rank = ranks_[number];
    digest::Communication& operators = *rank.digest.mutable_communication();
    operators.mutable_groups(group_index(operators, "kernels"))->set_anonymous(true);
    const std::int64_t length = *operators.duration_ns().rbegin();
    rank.step.set_exposed_communication_ns(rank.step.exposed_communication_ns() - length);
    rank.step.set_compute_ns(rank.step.compute_ns() + length);
  }
}

void JobScript::compute_rows(int rank, int rows, double ms) {
  compute(rank, ms);
  digest::Digest& own = digest(rank);
  digest::OperatorType& type = *own.mutable_operator_types(0);
  type.set_total_ns(type.total_ns() + ns(ms));
  type.mutable_step_elements()->Resize(own.steps_size() + 1, 0);
  (*type.mutable_step_elements())[own.steps_size()] += static_cast<float>(rows);
  const std::string shapes = fmt::format("{},64", rows);
  auto& known = *own.mutable_operator_shapes();
  const auto found = std::ranges::find(known, shapes, &digest::OperatorShape::input_shapes);
  digest::OperatorShape& shape = found == known.end() ? *known.Add() : *found;
  shape.set_input_shapes(shapes);
  shape.set_calls(shape.calls() + 1);
  shape.set_total_ns(shape.total_ns() + ns(ms));
}

void JobScript::drift_clock(int rank, double ppm) {
  const auto stretched = [&](std::int64_t length) {
    return length + std::llround(length * ppm / 1e6);
  };
  digest::Digest& own = digest(rank);
  for (digest::Step& step : *own.mutable_steps()) {
    step.set_start_ns(epoch + stretched(step.start_ns() - epoch));
    step.set_end_ns(epoch + stretched(step.end_ns() - epoch));
  }
  digest::Communication& operators = *own.mutable_communication();
  (*operators.mutable_start_delta_ns())[0] -= epoch;
  for (auto* lengths :
       {operators.mutable_start_delta_ns(), operators.mutable_duration_ns(),
        own.mutable_activity()->mutable_length_ns(), own.mutable_activity()->mutable_tail_ns()}) {
    for (std::int64_t& length : *lengths) length = stretched(length);
  }
  (*operators.mutable_start_delta_ns())[0] += epoch;
}

void JobScript::remove_markers(int rank) {
  digest::Digest& own = digest(rank);
  digest::Step whole;
  whole.set_start_ns(own.steps(0).start_ns());
  for (const digest::Step& step : own.steps()) {
    whole.set_end_ns(step.end_ns());
    whole.set_compute_ns(whole.compute_ns() + step.compute_ns());
    whole.set_exposed_communication_ns(whole.exposed_communication_ns() +
                                       step.exposed_communication_ns());
    whole.set_idle_ns(whole.idle_ns() + step.idle_ns());
  }
  own.clear_steps();
  own.clear_operator_types();
  own.set_has_step_markers(false);
  *own.add_steps() = whole;
}

void JobScript::record_transits(double ms) {
  for (Rank& rank : ranks_) {
    digest::Communication& operators = *rank.digest.mutable_communication();
    operators.mutable_transit_ns()->Resize(operators.type_size(), ns(ms));
  }
}

analysis::JobAnalysis JobScript::diagnose(const std::set<int>& missing,
                                          const std::set<int>& incomplete) const {
  return *record(missing, incomplete).analysis;
}

AnalysisRecord JobScript::record(const std::set<int>& missing,
                                 const std::set<int>& incomplete) const {
  std::vector<diagnosis::RankInput> inputs;
  for (int rank = 0; rank < std::ssize(ranks_); ++rank) {
    if (!missing.contains(rank))
      inputs.push_back({&ranks_[rank].digest, incomplete.contains(rank)});
  }
  diagnosis::Declarations all = declared;
  all.known_ranks = static_cast<int>(ranks_.size());
  const auto job = std::make_shared<diagnosis::ObservedJob>(std::move(inputs), all, 0);
  const auto analysis = std::make_shared<analysis::JobAnalysis>();
  diagnosis::diagnose(*job, *analysis, [](std::size_t count, const auto& body) {
    while (count > 0) body(--count);
  });
  *analysis->mutable_assessment() = assess(*analysis);
  return {analysis, job};
}

double booked(const analysis::JobAnalysis& analysis, const std::string& part,
              const std::string& kind) {
  for (const analysis::AccountEntry& entry : analysis.account()) {
    if (entry.part() == part && entry.kind() == kind) return entry.ms();
  }
  return 0;
}

std::string findings_of(const analysis::JobAnalysis& analysis) {
  std::vector<std::string> lines;
  for (const analysis::Finding& finding : analysis.findings()) {
    const std::vector<int> ranks(finding.ranks().begin(), finding.ranks().end());
    lines.push_back(
        fmt::format("{} {} {:.2f}", finding.kind(), as_ranges(ranks), finding.cost_ms()));
  }
  return join(lines, "; ");
}

std::string limit_of(const analysis::JobAnalysis& analysis, const std::string& code) {
  const auto found = std::ranges::find(analysis.limits(), code, &analysis::Limit::code);
  return found == analysis.limits().end() ? "" : found->message();
}

}  // namespace tracemill::test
