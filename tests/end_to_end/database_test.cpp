// Database captures that are small enough to work out by hand.
#include "tests/support/database.hpp"

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>
#include <zstd.h>

#include "stages/formats/json_document.hpp"
#include "tests/support/check.hpp"
#include "tests/support/command.hpp"

namespace tracemill::test::databases {
namespace {

/// Step 7 runs Mm, and step 8 Add and an all-reduce. Add is launched in step 7, and has a scalar
/// result. Times are written in microseconds, and then moved to the epoch.
constexpr const char* main_tables = R"(
CREATE TABLE STRING_IDS (id INTEGER PRIMARY KEY, value TEXT);
INSERT INTO STRING_IDS VALUES (1, 'Mm'), (2, 'Add'), (4, 'AI_CORE'), (5, 'launch'), (8, '"2,3"'),
  (9, '""'), (10, 'hcom_allReduce__586_0_1'), (11, '586'), (12, 'Notify_Wait'), (13, 'Memcpy'),
  (14, 'aic_total_time'), (15, 'aiv_mac_time'), (16, 'app');
CREATE TABLE HOST_INFO (hostName TEXT);
INSERT INTO HOST_INFO VALUES ('node9');
CREATE TABLE RANK_DEVICE_MAP (rankId, deviceId);
INSERT INTO RANK_DEVICE_MAP VALUES (5, 3);
CREATE TABLE COMPUTE_TASK_INFO (globalTaskId, name, opType, taskType, blockDim, inputShapes,
  outputShapes);
INSERT INTO COMPUTE_TASK_INFO VALUES (1, 1, 1, 4, 24, 8, NULL), (2, 2, 2, 4, 1, 8, 9);
CREATE TABLE TASK_PMU_INFO (globalTaskId, name, value);
INSERT INTO TASK_PMU_INFO VALUES (1, 14, 19500), (2, 14, 4250), (1, 15, 0), (2, 15, 0);
CREATE TABLE COMMUNICATION_OP (opId, opName, groupName, startNs, endNs, connectionId);
INSERT INTO COMMUNICATION_OP VALUES (1, 10, 11, 130, 160, 3);
CREATE TABLE COMMUNICATION_TASK_INFO (opId, globalTaskId, taskType, planeId, srcRank, dstRank, size,
  transportType, linkType);
INSERT INTO COMMUNICATION_TASK_INFO VALUES (1, 3, 12, 0, 0, 1, 0, 0, 1),
  (1, 4, 13, 0, 0, 1, 400000, 0, 1);
CREATE TABLE ENUM_HCCL_TRANSPORT_TYPE AS SELECT 0 AS id, 'SDMA' AS name;
CREATE TABLE ENUM_HCCL_LINK_TYPE AS SELECT 1 AS id, 'HCCS' AS name;
CREATE TABLE CANN_API (startNs, endNs, type, globalTid, connectionId, name);
INSERT INTO CANN_API VALUES (20, 22, 10000, 9, 1, 5), (90, 92, 10000, 9, 2, 5),
  (120, 122, 10000, 9, 3, 5);
CREATE TABLE STEP_TIME (id, startNs, endNs);
INSERT INTO STEP_TIME VALUES (7, 10, 100), (8, 100, 200);
CREATE TABLE NPU_MEM (type, ddr, hbm, timestampNs, deviceId);
INSERT INTO NPU_MEM VALUES (16, 0, 2097152, 1700000000000050000, 3);
CREATE TABLE TASK (startNs, endNs, deviceId, connectionId, globalTaskId, taskType, streamId, taskId);
INSERT INTO TASK VALUES (105, 110, 3, 2, 2, 4, 2, 2), (60, 80, 3, 1, 1, 4, 2, 1),
  (130, 140, 3, 3, 3, 12, 5, 1), (140, 160, 3, 3, 4, 13, 5, 2);
)";

/// As torch_npu writes it, with the bare step of records that it could not place.
constexpr const char* analysis_tables = R"(
CREATE TABLE StepTraceTime (step, computing, communication_not_overlapped, overlapped,
  communication, free, stage, bubble, communication_not_overlapped_and_exclude_receive, preparing);
INSERT INTO StepTraceTime VALUES ('13', 25, 30, 0, 30, 45, 100, 0, 30, 2.5);
CREATE TABLE CommAnalyzerTime (hccl_op_name, group_name, start_timestamp, elapse_time, transit_time,
  wait_time, synchronization_time, idle_time, step, type);
INSERT INTO CommAnalyzerTime VALUES
  ('hcom_allReduce__586_0_1', '586', 1700000000000130.0, 0.03, 0.02, 0.01, 0.01, 0, 'step13',
   'collective');
CREATE TABLE CommAnalyzerBandwidth (hccl_op_name, group_name, transport_type, transit_size,
  transit_time, package_size, count, total_duration, step);
INSERT INTO CommAnalyzerBandwidth VALUES
  ('hcom_allReduce__586_0_1', '586', 'HCCS', 0.4, 0.02, 0.1, 2, 0.01, 'step13'),
  ('hcom_allReduce__586_0_1', '586', 'HCCS', 0.4, 0.02, 0.2, 1, 0.01, 'step13');
CREATE TABLE CommAnalyzerMatrix (hccl_op_name, group_name, src_rank, dst_rank, transport_type,
  transit_size, transit_time, bandwidth, step, type, op_name);
INSERT INTO CommAnalyzerMatrix VALUES
  ('allreduce-total', '586', '0', '1', 'HCCS', 0.4, 0.02, 20, 'step', 'collective', '');
)";

class Export : public Folder {
 public:
  explicit Export(std::string folder = "PROF_1") : folder_(std::move(folder)) {
    const Database database(write(name(), ""));
    database.run(main_tables);
    for (const char* table : {"TASK", "COMMUNICATION_OP", "CANN_API", "STEP_TIME"}) {
      database.run(
          fmt::format("UPDATE {0} SET startNs = {1} + 1000 * startNs, "
                      "endNs = {1} + 1000 * endNs",
                      table, 1'700'000'000'000'000'000));
    }
  }

  std::string name(std::string_view ending = "") const {
    return fmt::format("in/{}/msprof_20231114221320.db{}", folder_, ending);
  }
  void change(const std::string& sql) const { Database(path(name())).run(sql); }

  Finished run(const std::string& out = "out") const {
    return run_tracemill({"run", path("in"), "-o", path(out), "-p", "mindspore"});
  }
  std::string result(std::string_view file, std::string_view out = "out") const {
    return read(fmt::format("{}/{}/ASCEND_PROFILER_OUTPUT/{}", out, folder_, file));
  }
  std::string kernels() const { return result("kernel_details.csv"); }

 private:
  std::string folder_;
};

void check_succeeds(const Finished& run) {
  REQUIRE_MESSAGE(run.status == 0, run.out, run.err);
}

void check_damage(const Finished& run, std::string_view words) {
  CHECK(run.status == 3);
  CHECK_CONTAINS(run.out + run.err, words);
}

/// Without the tabs that keep a spreadsheet from rounding times.
std::string plain(std::string table) {
  std::erase(table, '\t');
  return table;
}

TEST_CASE("database: msprof's gives the kernels, steps, communication and memory") {
  const Export made;
  check_succeeds(made.run());
  const std::string kernels = plain(made.kernels());
  CHECK_CONTAINS(kernels, "Step ID,Model ID,Task ID,Stream ID,Name,");
  CHECK_CONTAINS(kernels, "Context ID,aicore_time(us)\n");
  CHECK_CONTAINS(kernels, "\n7,4294967295,1,2,Mm,Mm,N/A,AI_CORE,1700000000000060.000,20.000,0,24,");
  CHECK_CONTAINS(kernels, "\n7,4294967295,2,2,Add,Add,N/A,AI_CORE,1700000000000105.000,5.000,25.0");
  CHECK_CONTAINS(kernels, R"("""2,3""",N/A,N/A,"""""",N/A,N/A,N/A,4.250)");
  CHECK_CONTAINS(kernels, "\n8,4294967295,N/A,N/A,hcom_allReduce__586_0_1,");
  CHECK_CONTAINS(made.result("step_trace_time.csv"), "\n7,25.000,0.000,");
  CHECK_CONTAINS(made.result("step_trace_time.csv"), "\n8,0.000,30.000,");
  CHECK_CONTAINS(made.result("op_statistic.csv"),
                 "Mm,AI_CORE,1,20.000,20.000,20.000,20.000,80.000");
  CHECK_CONTAINS(plain(made.result("memory_record.csv")), "APP,1700000000000050.000,");
  CHECK_CONTAINS(made.result("trace_view.json"), "Node@launch");

  const JsonDocument operators(made.result("communication.json"), "communication.json");
  const auto figure = [&](const char* part, const char* key) {
    JsonValue entry = operators.root()["step8"]["collective"]["hcom_allReduce__586_0_1@586"];
    return real_in(part == nullptr ? entry["Communication Time Info"][key]
                                   : entry["Communication Bandwidth Info"][part][key]);
  };
  CHECK(figure(nullptr, "Wait Time(ms)") == 0.01);
  CHECK(figure(nullptr, "Transit Time(ms)") == 0.02);
  CHECK(figure("HCCS", "Bandwidth(GB/s)") == 20);
  CHECK_CONTAINS(made.read("out/PROF_1/profiler_info_5.json"), R"("hostname":"node9")");
  CHECK_CONTAINS(made.read("out/PROF_1/profiler_info_5.json"), R"("device_id":"3")");
}

TEST_CASE("database: columns are probed") {
  const Export made;
  made.change(
      "ALTER TABLE COMPUTE_TASK_INFO RENAME blockDim TO blockNum; ALTER TABLE TASK ADD depth");
  check_succeeds(made.run());
  CHECK_CONTAINS(made.kernels(), ",Block Num,Mix Block Num,");
  CHECK_CONTAINS(made.kernels(), ",24,");
}

TEST_CASE("database: each run of a replayed task has its own counters") {
  const Export made;
  made.change(R"(INSERT INTO TASK SELECT startNs + 110000, endNs + 110000, 3, 1, 1, 4, 2, 1
                   FROM TASK WHERE globalTaskId = 1;
                 INSERT INTO TASK_PMU_INFO VALUES (1, 14, 17125))");
  check_succeeds(made.run());
  CHECK(made.kernels().ends_with(",17.125\n"));
  CHECK_CONTAINS(made.kernels(), ",19.500\n");
}

TEST_CASE("database: counters can be chosen, however their rows are ordered") {
  for (const char* order : {"name, task", "task, name"}) {
    const Export made;
    // Kernels 1 and 2 lie amid 6,000 others, and the counter that is wanted between two that are
    // not.
    made.change(fmt::format(R"(
      INSERT INTO STRING_IDS VALUES (17, 'aic_mac_time'), (18, 'aic_mte2_time'), (19, 'aiv_vec_time');
      DELETE FROM TASK_PMU_INFO;
      WITH RECURSIVE tasks(task) AS (SELECT -3000 UNION SELECT task + 1 FROM tasks WHERE task < 3000),
        names(name) AS (VALUES (14), (17), (18), (19))
      INSERT INTO TASK_PMU_INFO SELECT task, name, 1000 * name + task FROM tasks, names ORDER BY {})",
                            order));
    const auto kernels_with = [&](const std::string& all) {
      check_succeeds(
          run_tracemill({"run", made.path("in"), "-o", made.path("out"), "-p", "mindspore", "--set",
                         "db_rows.counters=aic_mac_time", "--set", "db_rows.all_counters=" + all}));
      return made.kernels();
    };
    const std::string chosen = kernels_with("false");
    CHECK_CONTAINS(chosen, "Context ID,aic_mac_time(us)\n");
    CHECK_CONTAINS(chosen, ",17.001\n");
    CHECK_CONTAINS(chosen, ",17.002\n");
    CHECK_CONTAINS(kernels_with("true"), ",14.002,17.002,18.002,19.002\n");
  }
}

TEST_CASE("database: damage names the table, and the rest is kept") {
  const std::vector<std::pair<std::string, std::string>> faults = {
      {"DELETE FROM STRING_IDS WHERE id = 2",
       "table COMPUTE_TASK_INFO: name 2 is not in STRING_IDS"},
      {"UPDATE TASK SET endNs = NULL WHERE rowid = 1", "table TASK, row 1: endNs is NULL"},
      {"UPDATE TASK SET endNs = 1e30 WHERE rowid = 1", "table TASK, row 1: endNs '1.0e+30' is too"},
      {"UPDATE CANN_API SET endNs = startNs - 1", "is before the start"},
      {"ALTER TABLE COMMUNICATION_OP DROP opName", "table COMMUNICATION_OP has no column opName"},
      {"UPDATE NPU_MEM SET hbm = 'much'", "table NPU_MEM, row 1: hbm 'much' is not a number"}};
  for (const auto& [sql, words] : faults) {
    const Export made;
    made.change(sql);
    check_damage(made.run(), words);
    CHECK_CONTAINS(made.kernels(), ",Mm,");
  }
}

TEST_CASE("database: a cut or corrupt file is damage") {
  const Export made;
  std::string bytes = made.read(made.name());
  constexpr std::size_t page = 4096;  // the last is TASK's
  SUBCASE("cut") {
    made.write(made.name(), bytes.substr(0, bytes.size() - page / 2));
    check_damage(made.run(), "table TASK is cut short");
    CHECK_CONTAINS(made.result("trace_view.json"), "Node@launch");
  }
  SUBCASE("corrupt") {
    made.write(made.name(), bytes.replace(bytes.size() - page, 16, 16, '\xff'));
    check_damage(made.run(), "table TASK is corrupt");
  }
  SUBCASE("without its list of tables") {
    made.write(made.name(), bytes.substr(0, 200));
    const Finished run = made.run();
    CHECK(run.status == 1);
    CHECK_CONTAINS(run.out + run.err, "msprof_20231114221320.db: its list of tables");
  }
}

TEST_CASE("database: nothing that the file defines is run") {
  const Export made;
  SUBCASE("a view that never ends") {
    made.change(R"(DROP TABLE STEP_TIME;
                   CREATE VIEW STEP_TIME AS WITH RECURSIVE n(id) AS
                     (SELECT 1 UNION ALL SELECT id + 1 FROM n) SELECT id, 1 startNs, 2 endNs FROM n)");
    check_damage(made.run(), "table STEP_TIME is a view or a virtual table, and those are not run");
  }
  SUBCASE("a generated column") {
    made.change("ALTER TABLE CANN_API DROP name; ALTER TABLE CANN_API ADD name AS (5)");
    check_damage(made.run(), "table CANN_API has no column name");
  }
  CHECK_CONTAINS(made.kernels(), ",Mm,");
}

TEST_CASE("database: a log or journal counts, and the input stays as it is") {
  const Export made("PROF_1 ?#%41'第");
  const auto snapshot = [&](const char* sql, std::string_view ending) {
    std::string main;
    std::string companion;
    {
      const Database writer(made.path(made.name()));
      writer.run(sql);
      main = made.read(made.name());
      companion = made.read(made.name(ending));
    }
    made.write(made.name(), main);
    made.write(made.name(ending), companion);
  };
  std::string kernel = ",Mm,";
  SUBCASE("in WAL mode, closed") {
    made.change("PRAGMA journal_mode = WAL");
  }
  SUBCASE("with a commit in its log") {
    snapshot("PRAGMA journal_mode = WAL; UPDATE STRING_IDS SET value = 'New' WHERE id = 1", "-wal");
    kernel = ",New,";
  }
  SUBCASE("left in the middle of a transaction") {
    snapshot(R"(PRAGMA cache_size = 1; BEGIN; UPDATE STRING_IDS SET value = 'Half' WHERE id = 1;
                CREATE TABLE spill AS SELECT zeroblob(200000))",
             "-journal");
    REQUIRE(made.read(made.name()).find("Half") != std::string::npos);
  }
  namespace fs = std::filesystem;
  fs::copy(made.path("in"), made.path("before"), fs::copy_options::recursive);
  const fs::path folder = fs::path(made.path(made.name())).parent_path();
  fs::permissions(made.path(made.name()), fs::perms::owner_read);
  fs::permissions(folder, fs::perms::owner_write, fs::perm_options::remove);
  const Finished run = made.run();
  fs::permissions(folder, fs::perms::owner_write, fs::perm_options::add);
  check_succeeds(run);
  CHECK_CONTAINS(made.kernels(), kernel);
  CHECK(made.differences("in", "before").empty());
}

TEST_CASE("database: a compressed one gives the same files") {
  const Export made;
  check_succeeds(made.run("plain"));
  const std::string bytes = made.read(made.name());
  std::string packed(ZSTD_compressBound(bytes.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), 1));
  made.write(made.name(".zst"), packed);
  made.remove(made.name());
  check_succeeds(made.run());
  CHECK(made.differences("plain/PROF_1", "out/PROF_1").empty());
}

TEST_CASE("database: text wins, unless it is tracemill's own") {
  const Export made;
  SUBCASE("an export") {
    made.write("in/PROF_1/mindstudio_profiler_output/op_summary_1.csv",
               "Op Name,OP Type,Task Type,Task Start Time(us),Task Duration(us)\n"
               "Text,Text,AI_CORE,1700000000000060,20\n");
    check_succeeds(made.run());
    CHECK_CONTAINS(made.kernels(), "Text");
    CHECK(made.kernels().find("Mm") == std::string::npos);
  }
  SUBCASE("results from a run in place") {
    check_succeeds(made.run("in"));
    made.change("UPDATE STRING_IDS SET value = 'Later' WHERE id = 1");
    check_succeeds(made.run("in"));
    CHECK_CONTAINS(made.result("kernel_details.csv", "in"), ",Later,");
  }
  SUBCASE("of two databases, the newer") {
    made.write("in/PROF_1/msprof_20231114000000.db", "older");
    const Finished run = made.run();
    check_succeeds(run);
    CHECK(run.says("msprof_20231114000000.db: ignored"));
  }
}

class AnalysedRanks : public Folder {
 public:
  AnalysedRanks() {
    for (const int rank : {0, 1}) {
      write(fmt::format("in/r{0}_ascend_pt/profiler_info_{0}.json", rank), "{}");
      const Database database(write("in/" + result(rank, "analysis.db"), ""));
      database.run(analysis_tables);
      database.run(fmt::format("UPDATE CommAnalyzerMatrix SET src_rank = {}, dst_rank = {}", rank,
                               1 - rank));
    }
  }

  static std::string result(int rank, std::string_view file) {
    return fmt::format("r{}_ascend_pt/ASCEND_PROFILER_OUTPUT/{}", rank, file);
  }
  Finished run() const { return run_tracemill({"run", path("in"), "-o", path("out")}); }
  std::string query(const std::string& sql) const {
    return Database(path(cluster_database)).run(sql);
  }

  static constexpr const char* cluster_database = "out/cluster_analysis_output/cluster_analysis.db";
};

TEST_CASE("database: analysis.db alone gives the rank's files and cluster_analysis.db") {
  const AnalysedRanks job;
  check_succeeds(job.run());
  CHECK_CONTAINS(job.read("out/" + job.result(1, "step_trace_time.csv")), "\n13,25.000,30.000,");
  const std::string matrix = job.read("out/" + job.result(1, "communication_matrix.json"));
  CHECK(matrix.starts_with(R"({"step13":)"));
  CHECK(job.query(R"(SELECT step, "index", computing, preparing FROM ClusterStepTraceTime
                     WHERE type = 'rank')") == "13|0|25|2.5\n13|1|25|2.5\n");
  CHECK(job.query("SELECT rank_set, group_name FROM CommunicationGroupMapping") == "(0,1)|586\n");
  CHECK(job.query(R"(SELECT hccl_op_name, transit_size, package_size, count
                     FROM ClusterCommunicationBandwidth WHERE rank_id = 1 AND package_size = 0.1)") ==
        "hcom_allReduce__586_0_1|0.4|0.1|2\nTotal Op Info|0.4|0.1|2\n");
  CHECK(job.query("SELECT step, src_rank, dst_rank, bandwidth FROM ClusterCommunicationMatrix "
                  "WHERE hccl_op_name = 'allreduce-total'") ==
        "step13|0|1|20.0\nstep13|1|0|20.0\n");
}

TEST_CASE("database: text results get cluster_analysis.db only beside a database") {
  const AnalysedRanks job;
  for (const int rank : {0, 1}) {
    job.write("in/" + job.result(rank, "step_trace_time.csv"),
              "Step,Computing,Communication(Not Overlapped),Overlapped,Communication,Free,Stage,"
              "Bubble,Communication(Not Overlapped and Exclude Receive)\n4,70,0,0,0,30,100,0,0\n");
  }
  check_succeeds(job.run());
  CHECK(job.exists("out/" + job.result(0, "analysis.db")));
  CHECK(job.query("SELECT DISTINCT step, computing FROM ClusterStepTraceTime") == "4|70\n");

  for (const int rank : {0, 1}) job.remove("in/" + job.result(rank, "analysis.db"));
  check_succeeds(job.run());
  CHECK_FALSE(job.exists(AnalysedRanks::cluster_database));
}

}  // namespace
}  // namespace tracemill::test::databases
