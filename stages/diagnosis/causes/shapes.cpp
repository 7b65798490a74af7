#include "stages/diagnosis/causes/shapes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "stages/diagnosis/causes/comparison.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/statistics.hpp"
#include "tracemill/text.hpp"

namespace tracemill::diagnosis {
namespace {

/// Shapes are unequal if kernels with this share of the time have inputs whose size in a step
/// changes by this share.
constexpr double least_changing_share = 0.05;
constexpr double least_size_change = 0.02;
/// Between sizes this close, time is taken to be in proportion to size.
constexpr double near_size_share = 0.06;
/// Bounds the search for a near size, where every call has a shape of its own.
constexpr std::size_t most_near_candidates = 256;

bool is_data_dependent(std::string_view type) {
  return contains(type, "Attention") || type.starts_with("Grouped") || type.starts_with("Moe");
}

/// How the kernels of one type vary over peers and steps.
struct Variety {
  double total_ns = 0;
  double fewest_elements = std::numeric_limits<double>::max();
  double most_elements = 0;
  std::map<std::int64_t, std::vector<double>> times;  // by step
};

void judge_shapes(const JobModel& job, const RankSet& peers, PeerWork& work) {
  std::map<std::string_view, Variety> types;
  for (const Index rank : peers) {
    if (job.ranks[rank].incomplete) continue;
    const digest::Digest& digest = *job.ranks[rank].digest;
    for (const digest::OperatorType& type : digest.operator_types()) {
      Variety& variety = types[type.type()];
      for (int step = 0; step < type.step_elements_size(); ++step) {
        if (type.step_calls(step) == 0) continue;
        variety.total_ns += type.step_total_ns(step);
        variety.times[digest.steps(step).number()].push_back(type.step_total_ns(step));
        variety.fewest_elements =
            std::min<double>(variety.fewest_elements, type.step_elements(step));
        variety.most_elements = std::max<double>(variety.most_elements, type.step_elements(step));
      }
    }
  }
  double total = 0;
  double changing = 0;
  double variation = 0;
  double variation_with_data = 0;
  for (const auto& [name, variety] : types) {
    if (hccl::names_a_fused_operator(name)) continue;  // its time is partly waiting
    total += variety.total_ns;
    if (variety.most_elements > (1 + least_size_change) * variety.fewest_elements) {
      changing += variety.total_ns;
    }
    for (const auto& [step, times] : variety.times) {
      variation += variance(times);
      if (is_data_dependent(name)) variation_with_data += variance(times);
    }
  }
  if (total == 0) return;
  work.shapes = changing >= least_changing_share * total ? Shapes::unequal : Shapes::equal;
  work.depends_on_data = variation_with_data > variation * 0.75;
}

double fixed_work_of(const digest::Digest& digest) {
  double total = 0;
  for (const digest::OperatorType& type : digest.operator_types()) {
    if (is_data_dependent(type.type()) || hccl::names_a_fused_operator(type.type())) continue;
    for (const Nanoseconds time : type.step_total_ns()) total += time;
  }
  return total / std::max(digest.steps_size(), 1);
}

std::vector<double> dimensions_of(std::string_view shapes) {
  std::vector<double> dimensions;
  for (const std::string_view tensor : split(shapes, ';')) {
    for (const std::string_view size : split(tensor, ',')) {
      dimensions.push_back(static_cast<double>(parse_integer(size).value_or(0)));
    }
  }
  return dimensions;
}

/// How many times as large as `other` the shape is, if one size that they share differs a little.
std::optional<double> near_ratio(std::span<const double> own, std::span<const double> other) {
  if (own.size() != other.size()) return {};
  double ratio = 1;
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (own[i] == other[i]) continue;
    if (!(std::abs(own[i] - other[i]) <= near_size_share * other[i])) return {};
    ratio = own[i] / other[i];
  }
  return ratio;
}

/// What a call of each operator at each shape takes on the peers.
class PriceList {
 public:
  PriceList(const JobModel& job, const RankSet& peers) {
    for (const Index rank : peers) {
      const digest::Digest& digest = *job.ranks[rank].digest;
      for (const digest::OperatorShape& shape : digest.operator_shapes()) {
        const std::string& type = digest.operator_types(shape.type()).type();
        if (is_data_dependent(type) || shape.calls() <= 0 || shape.total_ns() <= 0) continue;
        Price& price = types_[type][shape.input_shapes()];
        if (price.calls_ns.empty()) price = {dimensions_of(shape.input_shapes()), rank};
        price.calls_ns.push_back(1.0 * shape.total_ns() / shape.calls());
      }
    }
    std::erase_if(types_,
                  [](const auto& entry) { return hccl::names_a_fused_operator(entry.first); });
    for (auto& [type, prices] : types_) {
      for (auto& [shapes, price] : prices) price.typical_ns = level_of(price.calls_ns);
    }
  }

  /// On other ranks than `rank`, at this shape or else the nearest.
  std::optional<double> expected_ns(Index rank, std::string_view type,
                                    std::string_view shapes) const {
    const auto prices = types_.find(type);
    if (prices == types_.end() || !prices->second.contains(shapes)) return {};
    const auto own = prices->second.find(shapes);
    if (own->second.calls_ns.size() > 1) return own->second.typical_ns;

    // Near sizes are spelled alike, and so are near in the list.
    auto other = own;
    for (std::size_t back = 0; back < most_near_candidates / 2 && other != prices->second.begin();
         ++back) {
      --other;
    }
    std::optional<double> expected;
    double distance = 1;
    for (std::size_t tried = 0; tried < most_near_candidates && other != prices->second.end();
         ++tried, ++other) {
      const Price& price = other->second;
      if (price.first_rank == rank && price.calls_ns.size() == 1) continue;
      const std::optional<double> ratio = near_ratio(own->second.dimensions, price.dimensions);
      if (!ratio || std::abs(*ratio - 1) >= distance) continue;
      distance = std::abs(*ratio - 1);
      expected = price.typical_ns * *ratio;
    }
    return expected;
  }

 private:
  struct Price {
    std::vector<double> dimensions;
    Index first_rank = 0;
    std::vector<double> calls_ns;  // a mean for each rank that has the shape
    double typical_ns = 0;
  };

  std::map<std::string_view, std::map<std::string_view, Price>> types_;
};

/// Each type counts with all its time, however few of its shapes could be compared.
PeerWork::Pace pace_of(const digest::Digest& digest, Index rank, const PriceList& prices) {
  struct Compared {
    double own = 0;
    double expected = 0;
  };
  std::vector<Compared> types(digest.operator_types_size());
  for (const digest::OperatorShape& shape : digest.operator_shapes()) {
    const auto expected =
        prices.expected_ns(rank, digest.operator_types(shape.type()).type(), shape.input_shapes());
    if (!expected) continue;
    types[shape.type()].own += shape.total_ns();
    types[shape.type()].expected += *expected * shape.calls();
  }
  Compared all;
  double total = 0;
  for (int index = 0; index < digest.operator_types_size(); ++index) {
    const double time = digest.operator_types(index).total_ns();
    total += time;
    if (types[index].own <= 0) continue;
    all.own += time;
    all.expected += time * types[index].expected / types[index].own;
  }
  if (all.expected <= 0) return {};
  return {all.own / all.expected, all.own / total};
}

}  // namespace

PeerWork compare_work(const JobModel& job, const RankSet& peers) {
  PeerWork work;
  judge_shapes(job, peers, work);
  for (const Index rank : peers)
    work.fixed_work_ns.push_back(fixed_work_of(*job.ranks[rank].digest));
  if (work.shapes != Shapes::unequal) return work;
  const PriceList prices(job, peers);
  std::vector<double> known;
  for (const Index rank : peers) {
    work.paces.push_back(pace_of(*job.ranks[rank].digest, rank, prices));
    if (work.paces.back().coverage > 0) known.push_back(work.paces.back().slowness);
  }
  const double typical = level_of(known);
  for (PeerWork::Pace& pace : work.paces) {
    if (pace.coverage > 0) pace.slowness /= typical;
  }
  return work;
}

}  // namespace tracemill::diagnosis
