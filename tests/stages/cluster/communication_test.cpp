// These files are the work of several stages on both sides of a stored edge, so the tests run the
// program.

#include "tests/stages/communication/samples.hpp"
#include "tests/support/check.hpp"
#include "tests/support/command.hpp"
#include "tracemill/ascend/hccl.hpp"

namespace tracemill::test {
namespace {

constexpr const char* pipeline = R"(
readers:
  operators: {type: communication_reader}
transforms:
  links: {type: communication_matrix_reader, inputs: {operators: operators}}
  picks: {type: link_picks, inputs: [links]}
  groups: {type: communication_groups, inputs: {operators: operators, links: links}}
  packed_operators: {type: cluster_operator_packer, inputs: [operators]}
  packed_links: {type: cluster_link_packer, inputs: [picks]}
sinks:
  a: {type: communication_group_writer, inputs: [groups]}
  b: {type: cluster_communication_writer, inputs: {groups: groups, operators: packed_operators}}
  c: {type: cluster_communication_matrix_writer, inputs: {groups: groups, links: packed_links}}
)";

class ClusterJob {
 public:
  void beside_results(int rank, std::string_view name, std::string_view content) {
    const std::string capture = fmt::format("in/rank_{}_ascend_pt/", rank);
    folder_.write(fmt::format("{}profiler_info_{}.json", capture, rank), "{}");
    folder_.write(capture + std::string(name), content);
  }
  void operators(int rank, std::string_view steps) {
    beside_results(rank, "ASCEND_PROFILER_OUTPUT/communication.json", fmt::format("{{{}}}", steps));
  }
  void matrix(int rank, std::string_view steps) {
    beside_results(rank, "ASCEND_PROFILER_OUTPUT/communication_matrix.json",
                   fmt::format("{{{}}}", steps));
  }

  int run(std::vector<std::string> arguments = {}) {
    arguments.insert(arguments.begin(), {"run", folder_.path("in"), "-o", folder_.path("out"), "-p",
                                         folder_.write("pipeline.yaml", pipeline)});
    return run_tracemill(arguments).status;
  }
  std::string written(const std::string& name) const {
    return folder_.read("out/cluster_analysis_output/" + name);
  }
  std::string summary() const { return folder_.read("out/summary.json"); }
  const Folder& folder() const { return folder_; }

 private:
  Folder folder_;
};

std::string step(int number, std::string_view collective, std::string_view point_to_point = "") {
  return fmt::format(R"("step{}":{{"p2p":{{{}}},"collective":{{{}}}}})", number, point_to_point,
                     collective);
}

std::string object(std::string_view key, std::string_view members) {
  return fmt::format(R"("{}":{{{}}})", key, members);
}

std::string cluster_link(std::string_view ends, int size_mb, int transit_ms,
                         std::string_view bandwidth, std::string_view name = "") {
  return fmt::format(R"~("{}":{{"Transport Type":"HCCS","Transit Time(ms)":{}.0,)~"
                     R"~("Transit Size(MB)":{}.0,"Op Name":"{}","Bandwidth(GB/s)":{}}})~",
                     ends, transit_ms, size_mb, name, bandwidth);
}

}  // namespace

TEST_CASE("cluster_communication.json has each rank's record, by ranks seen, step and operator") {
  ClusterJob job;
  job.operators(0, step(10, operator_entry("c@7", "5")) + "," +
                       step(9, operator_entry("a@7", "1") + "," + operator_entry("alone@8", "2")));
  job.operators(1, step(9, operator_entry("a@7", "3") + "," + operator_entry("b@7", "4")));
  job.matrix(2, step(9, object("send-total@9", link_entry("0-0"))));
  REQUIRE(job.run() == 0);

  const auto by = [](int rank, const std::string& record) {
    return fmt::format(R"("{}":{})", rank, record);
  };
  const std::string alone = object("alone@8", by(0, operator_record("2"))) + "," +
                            object("Total Op Info@8", by(0, total_record(1)));
  const std::string ninth =
      object("a@7", by(0, operator_record("1")) + "," + by(1, operator_record("3"))) + "," +
      object("b@7", by(1, operator_record("4"))) + "," +
      object("Total Op Info@7", by(0, total_record(1)) + "," + by(1, total_record(2)));
  const std::string tenth = object("c@7", by(0, operator_record("5"))) + "," +
                            object("Total Op Info@7", by(0, total_record(1)));
  CHECK(job.written("cluster_communication.json") ==
        "{" + object("(0,)", object("step9", alone)) + "," +
            object("(0, 1)", object("step9", ninth) + "," + object("step10", tenth)) + "}\n");

  REQUIRE(job.run({"--steps", "10"}) == 0);
  CHECK(job.written("cluster_communication.json") ==
        "{" + object("(0, 1)", object("step10", tenth)) + "}\n");
}

TEST_CASE("the cluster matrix sums the ranks' reports of a link, between global ranks") {
  ClusterJob job;
  // Rank 0 is number 1 of the group, and rank 1 number 0.
  job.matrix(0,
             step(9, object("reduce-top1@7", link_entry("1-0", 4, 1, R"(,"Op Name":"a")")) + "," +
                         object("reduce-total@7",
                                link_entry("1-1", 1, 1) + "," + link_entry("1-0", 8, 2))));
  job.matrix(1, step(9, object("reduce-total@7", link_entry("1-0", 2, 1)) + "," +
                            object("scatter-total@7",
                                   link_entry("0-0", 2, 1) + "," + link_entry("1-0", 5, 3))));
  REQUIRE(job.run() == 0);

  const std::string first = cluster_link("0-0", 1, 1, "1.0");
  const std::string second = cluster_link("1-1", 2, 1, "2.0");
  const std::string rows =
      object("reduce-top1@7", cluster_link("0-1", 4, 1, "4.0", "a")) + "," +
      object("reduce-total@7", first + "," + cluster_link("0-1", 10, 3, "3.3333")) + "," +
      object("scatter-total@7", second + "," + cluster_link("0-1", 5, 3, "1.6667")) + "," +
      object("Total Op Info@7", first + "," + cluster_link("0-1", 15, 6, "2.5") + "," + second);
  CHECK(job.written("cluster_communication_matrix.json") ==
        "{" + object("(0, 1)", object("step9", rows)) + "}\n");
}

TEST_CASE("without a rank's link to itself, link ends count through the sorted ranks") {
  ClusterJob job;
  job.operators(0, step(9, operator_entry("a@8")));
  job.operators(1, step(9, operator_entry("a@7")));
  job.matrix(2, step(9, object("reduce-total@7", link_entry("1-0"))));
  REQUIRE(job.run() == 0);
  CHECK_CONTAINS(job.written("cluster_communication_matrix.json"),
                 R"~({"(1, 2)":{"step9":{"reduce-total@7":{"2-1":)~");
}

TEST_CASE("a link to a rank that is not in the job is left out, not booked to another") {
  ClusterJob job;
  job.matrix(0, step(9, object("reduce-total@7", link_entry("0-0") + "," + link_entry("0-1"))));
  job.matrix(1, step(9, object("reduce-total@7", link_entry("2-2") + "," + link_entry("2-3"))));
  REQUIRE(job.run() == 0);
  CHECK_CONTAINS(job.written("cluster_communication_matrix.json"),
                 object("reduce-total@7",
                        cluster_link("0-0", 8, 2, "4.0") + "," + cluster_link("1-1", 8, 2, "4.0")));
  CHECK_CONTAINS(job.summary(),
                 "left out rank 0's link 0-1 in group 7: no rank of this job is known to be number "
                 "1 there");
}

TEST_CASE("communication_group.json lists the ranks seen, and what the metadata declares") {
  ClusterJob job;
  const std::string hash = hccl::group_hash("tp_0");
  job.operators(0, step(9, operator_entry("a@" + hash), operator_entry("hcom_send@5")));
  job.operators(1, step(9, operator_entry("a@" + hash) + "," + operator_entry("hcom_receive@5")));
  job.beside_results(1, "profiler_metadata.json", R"({"parallel_group_info": {
      "tp_0": {"group_name": "tp", "global_ranks": [2, 0, "1"]},
      "unused": {"group_name": "dp", "global_ranks": [1, 3]}}})");
  REQUIRE(job.run() == 0);
  CHECK(job.written("communication_group.json") ==
        R"({"collective":[[0,1]],"p2p":[[0,1]],"comm_group_parallel_info":[)"
        R"({"type":"collective","rank_set":[0,1,2],"group_name":"12567585671917305",)"
        R"("group_id":"tp_0","pg_name":"tp"},)"
        R"({"type":"p2p","rank_set":[0,1],"group_name":"5","group_id":"","pg_name":""}]})"
        "\n");
}

TEST_CASE("damaged files cost the cluster files only what they lack") {
  ClusterJob job;
  job.operators(0, step(9, operator_entry("a@7")));
  job.beside_results(0, "profiler_metadata.json", R"({"parallel_group_info": {)");
  job.operators(1, R"("step9":{"collective":{)" + operator_entry("a@7", "2") + R"(,"b@7":{"Comm)");
  CHECK(job.run() == 3);
  CHECK_CONTAINS(job.summary(), "this rank gives its groups no names");
  CHECK_CONTAINS(job.summary(), "ends inside a record; kept 1 operator");
  CHECK_CONTAINS(job.written("cluster_communication.json"),
                 R"(,"1":)" + operator_record("2") + R"(},"Total Op Info@7")");
  CHECK_CONTAINS(job.written("communication_group.json"), R"("collective":[[0,1]])");
}

TEST_CASE("one rank is no cluster") {
  ClusterJob job;
  job.operators(0, step(9, operator_entry("a@7")));
  job.matrix(0, step(9, object("reduce-total@7", link_entry("0-0"))));
  REQUIRE(job.run() == 0);
  CHECK_FALSE(job.folder().exists("out/cluster_analysis_output"));
}

}  // namespace tracemill::test
