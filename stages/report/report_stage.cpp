#include <algorithm>
#include <stdexcept>

#include "stages/diagnosis/analysis_record.hpp"
#include "stages/digest/digest_record.hpp"
#include "stages/perfetto/records.hpp"
#include "stages/report/model.hpp"
#include "stages/report/register.hpp"
#include "tracemill/built_in.hpp"
#include "tracemill/jobs.hpp"
#include "tracemill/stage.hpp"
#include "tracemill/text.hpp"

namespace tracemill {

namespace embedded {
std::span<const EmbeddedFile> report_page();
}

namespace {

std::string_view page_file(std::string_view name) {
  const auto files = embedded::report_page();
  const auto file = std::ranges::find(files, name, &EmbeddedFile::name);
  if (file == files.end()) throw std::logic_error("the report lacks " + std::string(name));
  return file->content;
}

/// The page with the model, and the content of each file that it names, in place. Those elements
/// have a line each, and a file's name is the first value on its line.
void write_page(OutputFile& file, std::string_view model) {
  const auto write_element = [&](std::string_view start, std::string_view content,
                                 std::string_view end) {
    for (const std::string_view part : {start, content, end}) file.write(part);
  };
  for (const std::string_view line : split(trim(page_file("report.html")), '\n')) {
    const std::string_view element = trim(line);
    if (element.starts_with("<script src=")) {
      write_element("<script>\n", page_file(split(element, '"')[1]), "\n</script>");
    } else if (element.starts_with("<link href=")) {
      write_element("<style>\n", page_file(split(element, '"')[1]), "</style>");
    } else if (element.starts_with("<script id=\"model\"")) {
      write_element(element.substr(0, element.find("</")), model, "</script>");
    } else {
      file.write(line);
    }
    file.write("\n");
  }
}

class ReportStage {
 public:
  explicit ReportStage(Context& context) : context_(context) {}

  void take_evidence(const Batch<EvidenceFile>& files) {
    for (const EvidenceFile& file : files) traces_[file.finding] = file.path;
  }
  // Whole batches, so that the engine can give the same ones to the diagnosis.
  void take_digests(const Batch<DigestRecord>& digests) { digests_.push_back(digests); }
  void take_analysis(const Batch<AnalysisRecord>& analyses) { analysis_ = analyses[0].analysis; }
  void take_night(const Batch<NightRecord>& nights) { night_ = nights[0]; }

  void finish() {
    if (!analysis_) return;
    report::Subject subject{.analysis = *analysis_,
                            .captures = context_.job().captures(),
                            .job_problems = context_.job().problems(),
                            .traces = std::move(traces_),
                            .night = std::move(night_),
                            .jobs = all_jobs(context_.job()),
                            .job = this_job(context_.job()).name};
    for (const Batch<DigestRecord>& batch : digests_) {
      for (const DigestRecord& record : batch) subject.digests.push_back(record.digest.get());
    }
    write_page(context_.create_file("report.html"), report::model_of(subject));
  }

 private:
  Context& context_;
  std::map<int, std::string> traces_;
  std::optional<NightRecord> night_;
  std::vector<Batch<DigestRecord>> digests_;
  std::shared_ptr<const analysis::JobAnalysis> analysis_;
};

}  // namespace

void register_report_stages(Registry& registry) {
  registry
      .add<ReportStage>("report", Scope::job,
                        "Writes report.html: the verdict, the findings and the figures behind "
                        "them, as one page that needs no network.")
      .input("digests", &ReportStage::take_digests, "a digest for each rank")
      .input("analysis", &ReportStage::take_analysis, "the diagnosis")
      .input("evidence", &ReportStage::take_evidence, "traces for the findings to link to",
             Need::optional)
      .input("night", &ReportStage::take_night, "the verdict against earlier nights",
             Need::optional);
}

}  // namespace tracemill
