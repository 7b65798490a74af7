#include <algorithm>
#include <cctype>
#include <map>

#include "tools/synth/writers/communication_record.hpp"
#include "tools/synth/writers/writers.hpp"

namespace tracemill::synth {
namespace {

// The records of one type of operator in one group. All have the same links.
using Family = std::vector<OperatorRecord>;
using FamilyKey = std::pair<std::string, std::uint64_t>;

std::string lower_case(std::string_view name) {
  std::string text(name);
  for (char& letter : text) letter = static_cast<char>(std::tolower(letter));
  return text;
}

// For each link, the family's records from the fastest on that link to the slowest.
std::vector<std::vector<const OperatorRecord*>> rank_by_bandwidth(const Family& family) {
  std::vector<std::vector<const OperatorRecord*>> rankings(family.front().links().size());
  for (std::size_t link = 0; link < rankings.size(); ++link) {
    for (const OperatorRecord& record : family) rankings[link].push_back(&record);
    std::ranges::stable_sort(rankings[link], std::greater{}, [&](const OperatorRecord* record) {
      return record->links()[link].traffic.gigabytes_per_second();
    });
  }
  return rankings;
}

void print_family(OutputFile& file, const FamilyKey& key, const Family& family) {
  const auto rankings = rank_by_bandwidth(family);
  const auto print_links = [&](std::string_view pick, const auto& print_link) {
    file.print(R"("{}-{}@{}": {{)", key.first, pick, key.second);
    Separator separator;
    for (std::size_t link = 0; link < rankings.size(); ++link) {
      file.write(separator());
      print_link(link);
    }
    file.write("}");
  };

  const int count = static_cast<int>(family.size());
  const std::pair<std::string_view, int> picks[] = {{"top1", 0},
                                                    {"middle", count / 2},
                                                    {"bottom1", count - 1},
                                                    {"bottom2", count - 2},
                                                    {"bottom3", count - 3}};
  for (const auto& pick : picks) {
    print_links(pick.first, [&](std::size_t link) {
      const OperatorRecord& record = *rankings[link][std::max(pick.second, 0)];
      record.links()[link].print(file, record.name());
    });
    file.write(", ");
  }
  print_links("total", [&](std::size_t link) {
    LinkRecord total = family.front().links()[link];
    total.traffic = {};
    for (const OperatorRecord& record : family) total.traffic.add(record.links()[link].traffic);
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
      if (collective == nullptr || collective->point_to_point() != point_to_point) continue;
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
