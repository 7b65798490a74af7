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

TEST_CASE("kernel_details: every edited field takes effect") {
  Details details(
      "Stream ID,Op Name,Task Start Time(us),Task Duration(us),Block Num,Input Shapes,"
      "Input Formats,aic_cube_fops,aic_mac_ratio\n2,a,1,1,8,\"\"\"1,2\"\"\",ND,16,0.10\n");
  details.steps = {{.step = 1, .end = 5000}, {.step = 2, .start = 5000, .end = 6000}};
  Kernel& kernel = details.kernels.at(0);
  CHECK(kernel.cube_fops == 16);
  kernel.step = 2;
  kernel.stream_id = 3;
  kernel.block_dim.reset();
  kernel.input_shapes = details.writer.intern("4,4");
  kernel.input_formats = {};
  kernel.cube_fops = 32;
  CHECK(details.write().ends_with("\n2,3,a,1,1,N/A,\"\"\"4,4\"\"\",N/A,32.0,0.10\n"));
}

TEST_CASE("kernel_details: the same file from kernels that have lost their rows") {
  const std::string table = full_summary + "0,b,Mul,AI_CORE,4\t,1,0.5,8,0,YES,N/A,ND,1,0.20\nbad\n";
  Details stripped(table);
  stripped.writer.file("op_summary.csv", table, role::op_summary);
  stripped.kernels.at(0).row = stripped.kernels.at(1).row = {};
  stripped.kernels.at(0).header = {};
  CHECK(stripped.write() == Details(table).write());
  CHECK(stripped.writer.run().problems.empty());
}

TEST_CASE("kernel_details: kernels that are only fields get a column for each") {
  Details details(full_summary);
  details.kernels.at(0).row = {};
  details.kernels.at(0).header = {};
  CHECK(
      details.write() ==
      "Model ID,Task ID,Stream ID,Name,Type,Accelerator Core,Start Time(us),Duration(us),"
      "Wait Time(us),Block Dim,Input Shapes,Input Data Types,Input Formats,Output Shapes,"
      "Output Data Types,Output Formats,cube_fops,vector_fops\n"
      "N/A,N/A,N/A,a,Add,AI_CORE,1.500,2.500,0.000,8,\"\"\"1,2\"\"\",N/A,N/A,N/A,N/A,ND,N/A,N/A\n");
}

TEST_CASE("the other kernel tables are the same with and without rows") {
  Details source(full_summary + "0,b,Exp,AI_CPU,4,1,0.5,1,0,NO,N/A,ND,1,0.20\n");
  std::vector<Kernel> stripped = source.kernels;
  for (Kernel& kernel : stripped) {
    kernel.row = {};
    kernel.header = {};
  }
  for (const char* type :
       {"aicore_detail_writer", "aicpu_writer", "framework_writer", "output_timeline_writer"}) {
    const auto files_from = [&](const std::vector<Kernel>& kernels) {
      auto files = StageTest(register_kernels_stages, type).feed("kernels", kernels).run().files;
      std::erase_if(files, [](const auto& file) { return !file.first.starts_with("profiler/"); });
      return files;
    };
    const auto files = files_from(source.kernels);
    CHECK(files.size() == 1);
    CHECK(files == files_from(stripped));
  }
}

TEST_CASE("kernel_steps: by the launch, else the window; a stated step stays") {
  Details details(stepped_rows);
  add_two_steps(details).kernels.at(2).step = 77;
  StageTest test(register_kernels_stages, "kernel_steps");
  std::vector<std::int64_t> expected = {10, 9, 77, -1};
  SUBCASE("with markers") {}
  SUBCASE("without, an export has the one step 0") {
    details.steps = {{.marked = false}};
    expected = {0, 0, 77, 0};
  }
  SUBCASE("without, finished results keep what they state") {
    details.steps = {{.marked = false}};
    set_info(test.capture(), {.kind = CaptureKind::analysed});
    expected = {-1, -1, 77, -1};
  }
  test.feed("steps", details.steps).feed("launches", details.launches);
  const StageResult result = test.feed("kernels", details.kernels).run();
  std::vector<std::int64_t> found;
  for (const Kernel& kernel : result.records<Kernel>()) found.push_back(kernel.step.value_or(-1));
  CHECK(found == expected);
}

}  // namespace
}  // namespace tracemill
