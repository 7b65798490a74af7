#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "tools/synth/writers/communication_record.hpp"
#include "tools/synth/writers/writers.hpp"

namespace tracemill::synth {
namespace {

// The records of one type of operator in one group.
using Family = std::vector<OperatorRecord>;
using FamilyKey = std::pair<std::string, std::uint64_t>;

std::string lower_case(std::string_view name) {
  std::string text(name);
  for (char& letter : text) letter = static_cast<char>(std::tolower(letter));
  return text;
}

// An operator's use of one link.
struct LinkUse {
  const OperatorRecord* record;
  const LinkRecord* link;
};

// For each link in order of appearance, its uses from the fastest to the slowest.
std::vector<std::vector<LinkUse>> rank_by_bandwidth(const Family& family) {
  std::vector<std::vector<LinkUse>> rankings;
  std::map<std::string_view, std::size_t> positions;
  for (const OperatorRecord& record : family) {
    for (const LinkRecord& link : record.links()) {
      const auto [entry, added] = positions.emplace(link.link, rankings.size());
      if (added) rankings.emplace_back();
      rankings[entry->second].push_back({&record, &link});
    }
  }
  for (std::vector<LinkUse>& uses : rankings) {
    std::ranges::stable_sort(uses, std::greater{}, [](const LinkUse& use) {
      return use.link->traffic.gigabytes_per_second();
    });
  }
  return rankings;
}

void print_family(OutputFile& file, const FamilyKey& key, const Family& family) {
  const auto rankings = rank_by_bandwidth(family);
  const auto print_links = [&](std::string_view pick, const auto& print_link) {
    file.print(R"("{}-{}@{}": {{)", key.first, pick, key.second);
    Separator separator;
    for (const std::vector<LinkUse>& uses : rankings) {
      file.write(separator());
      print_link(uses);
    }
    file.write("}");
  };

  const std::array<std::string_view, 5> picks = {"top1", "middle", "bottom1", "bottom2", "bottom3"};
  for (std::size_t pick = 0; pick < picks.size(); ++pick) {
    print_links(picks.at(pick), [&](const std::vector<LinkUse>& uses) {
      const int count = static_cast<int>(uses.size());
      const std::array places = {0, count / 2, count - 1, count - 2, count - 3};
      const LinkUse& use = uses[std::max(places.at(pick), 0)];
      use.link->print(file, use.record->name());
    });
    file.write(", ");
  }
  print_links("total", [&](const std::vector<LinkUse>& uses) {
    LinkRecord total = *uses.front().link;
    total.traffic = {};
    for (const LinkUse& use : uses) total.traffic.add(use.link->traffic);
    total.print(file);
  });
}

class AnalysedCommunicationWriter final : public Writer {
 public:
  explicit AnalysedCommunicationWriter(const Capture& capture)
      : capture_(capture), files_(capture.analysed_path("")) {}

  void write(const Step& step) override {
    files_.write_to_both(fmt::format(R"({}"step{}": {{"p2p": {{)", separator_(), step.number));
    write_class(step, true);
    files_.write_to_both(R"(}, "collective": {)");
    write_class(step, false);
    files_.write_to_both("}}");
  }

  void finish() override { files_.close(); }

 private:
  void write_class(const Step& step, bool point_to_point) {
    OperatorRecord total;
    std::map<FamilyKey, Family> families;
    for (const Execution& execution : step.executions) {
      const Collective* collective = execution.operation->collective;
      if (!execution.is_communication() || collective->point_to_point() != point_to_point) continue;
      Family& family = families[{lower_case(collective->name), execution.group->hash}];
      const OperatorRecord& record = family.emplace_back(capture_, execution);
      record.print(files_.operators);
      files_.operators.write(", ");
      total.add(record);
    }
    if (!families.empty()) total.print(files_.operators);
    Separator separator;
    for (const auto& [key, family] : families) {
      files_.matrix.write(separator());
      print_family(files_.matrix, key, family);
    }
  }

  const Capture& capture_;
  CommunicationFiles files_;
  Separator separator_;
};

}  // namespace

std::unique_ptr<Writer> open_analysed_communication(const Capture& capture) {
  return std::make_unique<AnalysedCommunicationWriter>(capture);
}

}  // namespace tracemill::synth
