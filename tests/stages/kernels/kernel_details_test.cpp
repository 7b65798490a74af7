#include "stages/kernels/register.hpp"
#include "tests/support/check.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/kernels.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/testing.hpp"

namespace tracemill {
namespace {

const std::string source_header = "Op Name,Task Start Time(us),Task Duration(us)\n";
const std::string header = "Name,Start Time(us),Duration(us)\n";

/// The writer, fed with what the reader makes of an op_summary.
struct Details {
  explicit Details(const std::string& op_summary)
      : kernels(
            reader.file("op_summary.csv", op_summary, role::op_summary).run().records<Kernel>()) {}

  void launch(std::string_view name, Nanoseconds start, std::string_view by, Nanoseconds at = 0) {
    launches.push_back({.name = writer.intern(name),
                        .start = start,
                        .launch_name = writer.intern(by),
                        .launch_start = at});
  }

  /// The file, or "absent".
  std::string write() {
    writer.feed("steps", steps).feed("launches", launches).feed("kernels", kernels);
    const StageResult result = writer.run();
    const auto file = result.files.find("rank_0/ASCEND_PROFILER_OUTPUT/kernel_details.csv");
    return file == result.files.end() ? "absent" : file->second;
  }

  StageTest reader{register_kernels_stages, "op_summary_reader"};
  StageTest writer{register_kernels_stages, "kernel_details_writer"};
  std::vector<Kernel> kernels;
  std::vector<Launch> launches;
  std::vector<StepWindow> steps;
};

const std::string full_summary =
    "Device_id,Op Name,OP Type,Task Type,Task Start Time(us),Task Duration(us),Task Wait Time(us),"
    "Block Num,Mix Block Num,HF32 Eligible,Input Shapes,Output Formats,Context ID,my_counter\n"
    "0,a,Add,AI_CORE,1.5\t,2.50,N/A,8,0,NO,\"\"\"1,2\"\"\",ND,N/A,0.10\n";

TEST_CASE("kernel_details: columns are renamed, Device_id goes, and cells are unchanged") {
  CHECK(Details(full_summary).write() ==
        "Name,Type,Accelerator Core,Start Time(us),Duration(us),Wait Time(us),Block Num,"
        "Mix Block Num,HF32 Eligible,Input Shapes,Output Formats,Context ID,my_counter\n"
        "a,Add,AI_CORE,1.5\t,2.50,N/A,8,0,NO,\"\"\"1,2\"\"\",ND,N/A,0.10\n");
}

TEST_CASE("kernel_details: Level0 has fewer columns") {
  Details details(full_summary);
  set_info(details.writer.capture(), {.profiler_level = "Level0"});
  CHECK(
      details.write() ==
      "Name,Type,Accelerator Core,Start Time(us),Duration(us),Wait Time(us),Block Num,my_counter\n"
      "a,Add,AI_CORE,1.5\t,2.50,N/A,8,0.10\n");
}

TEST_CASE("kernel_details: not written at LevelNone, for an analysed capture, or without rows") {
  Details level_none(full_summary);
  set_info(level_none.writer.capture(), {.profiler_level = "LevelNone"});
  CHECK(level_none.write() == "absent");
  Details analysed(full_summary);
  set_info(analysed.writer.capture(), {.kind = CaptureKind::analysed});
  CHECK(analysed.write() == "absent");
  CHECK(Details(source_header).write() == "absent");
}

TEST_CASE("kernel_details: a re-saved file keeps its column order in the standard spelling") {
  CHECK(Details("TASK DURATION(US); op name ;AIC_MAC_RATIO;task start time(us);DEVICE_ID\r\n"
                "2,5;=a;0,25;1,5;0\r\n")
            .write() == "Duration(us),Name,aic_mac_ratio,Start Time(us)\n2.5,'=a,0.25,1.5\n");
}

TEST_CASE("kernel_details: a row takes the launch of its name's slice within 2 ns") {
  Details details(source_header + "a,1.000,1\na,2.000,1\na,3.000,1\nb,4.000,1\na,5.000,1\n");
  details.launch("a", 998, "Early");
  details.launch("a", 2002, "Late,Comma");
  details.launch("a", 3003, "TooLate");
  details.launch("other", 4000, "OtherName");
  details.launch("a", 4998, "Near");
  details.launch("a", 5001, "Nearest");
  CHECK(details.write() == header +
                               "Early/a,1.000,1\n\"Late,Comma/a\",2.000,1\na,3.000,1\nb,4.000,1\n"
                               "Nearest/a,5.000,1\n");
}

Details& add_two_steps(Details& details) {
  details.steps = {
      {.step = 9, .start = 1000, .end = 5000, .marker_start = 1000, .marker_end = 2000},
      {.step = 10, .start = 5000, .end = 8000, .marker_start = 2000, .marker_end = 3000}};
  details.launch("ahead", 4000, "L", 2000);
  details.launch("unmarked", 6000, "L", 3000);
  return details;
}

const std::string stepped_rows =
    source_header + "ahead,4,1\nalone,4.5,1\nunmarked,6,1\nafter,8,1\n";

TEST_CASE("kernel_details: the step is the launch's marker, else the row's window, else none") {
  Details details(stepped_rows);
  CHECK(add_two_steps(details).write() ==
        "Step ID," + header + "10,L/ahead,4,1\n9,alone,4.5,1\n10,L/unmarked,6,1\n,after,8,1\n");
}

TEST_CASE("kernel_details: steps that are not selected are left out") {
  Details details(stepped_rows);
  add_two_steps(details).steps[1].selected = false;
  CHECK(details.write() == "Step ID," + header + "9,alone,4.5,1\n");
}

TEST_CASE("kernel_details: no Step ID unless the steps split the tables") {
  Details details(source_header + "a,1,1\n");
  SUBCASE("no markers") {
    details.steps = {{.marked = false}};
  }
  SUBCASE("no schedule") {
    details.steps = {{.step = 1, .end = 9000, .splits_tables = false}};
  }
  CHECK(details.write() == header + "a,1,1\n");
}

TEST_CASE("kernel_details: a stage in between takes effect") {
  Details details(source_header + "a,1.76E+15,1\nb,2,1\nc,3,1\n");
  details.kernels[1].name = details.writer.intern("renamed");
  details.kernels[1].duration = 7;
  details.kernels[2] = {.name = details.writer.intern("made"), .start = 4000, .duration = 5000};
  CHECK(details.write() == header + "a,1.76E+15,1\nrenamed,2,0.007\nmade,4.000,5.000\n");
}

}  // namespace
}  // namespace tracemill
