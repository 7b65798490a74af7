// These files are the work of several stages on both sides of a stored edge, so the tests run the
// program.

#include "stages/cluster/packing.hpp"
#include "stages/cluster/register.hpp"
#include "stages/communication/register.hpp"
#include "tests/stages/communication/samples.hpp"
#include "tests/support/check.hpp"
#include "tests/support/command.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/hccl.hpp"
#include "tracemill/testing.hpp"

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

  int run(std::vector<std::string> arguments = {}, std::string_view yaml = pipeline) {
    arguments.insert(arguments.begin(), {"run", folder_.path("in"), "-o", folder_.path("out"), "-p",
                                         folder_.write("pipeline.yaml", yaml)});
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

/// As blocks were first stored.
template <class Number>
std::string raw_number(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}
std::string raw_text(std::string_view text) {
  return raw_number<std::uint32_t>(text.size()).append(text);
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

TEST_CASE("cluster_communication.json is written from the fields, with or without spans") {
  StageTest reader(register_communication_stages, "communication_reader");
  reader.file("c.json", "{" + operator_entry("a@7") + "}", role::communication);
  std::vector operators = reader.run().records<CommunicationOperator>();
  std::string record = operator_record();
  std::string total = total_record(1);
  SUBCASE("with its span") {}
  SUBCASE("without") {
    operators.at(0).text = {};
  }
  SUBCASE("edited") {
    operators.at(0).elapse_ms = 7.5;
    for (std::string* text : {&record, &total}) text->replace(text->find("4.5"), 3, "7.5");
  }
  StageTest packer(register_cluster_stages, "cluster_operator_packer");
  const auto blocks = packer.feed("operators", operators).run().records<cluster::OperatorBlock>();
  StageTest writer(register_cluster_stages, "cluster_communication_writer");
  writer.feed("operators", blocks).rank(1).feed("operators", blocks);
  const auto by_both = [](const std::string& text) {
    return fmt::format(R"("0":{0},"1":{0})", text);
  };
  const std::string rows =
      object("a@7", by_both(record)) + "," + object("Total Op Info@7", by_both(total));
  CHECK(writer.run().files.at("cluster_analysis_output/cluster_communication.json") ==
        "{" + object("(0, 1)", object("step0", rows)) + "}\n");
}

TEST_CASE("operators and links cross to the job and back whole") {
  ClusterJob job;
  const std::string capture = "PROF_1/analyze/communication";
  std::string link = link_entry("0-1");
  link.replace(link.find("\"HCCS\""), 6, "null");
  for (const int rank : {0, 1}) {
    job.beside_results(rank, "PROF_1/mindstudio_profiler_output/op_statistic_1.csv",
                       "OP Type,Count,Total Time(us)\n");
    job.beside_results(rank, capture + ".json", "{" + operator_entry("hcom_send@7") + "}");
    job.beside_results(rank, capture + "_matrix.json", "{" + object("hcom_send@7", link) + "}");
  }
  const auto written = [&](std::string_view operators, std::string_view picks) {
    REQUIRE(job.run({}, fmt::format(R"(
extends: base
transforms:
  longest: {{type: top, inputs: [comm_ops], by: elapse_ms, count: 99, scope: job}}
  all_picks: {{type: filter, inputs: [comm_picks], where: "size_mb > 0", scope: job}}
sinks:
  a: {{type: communication_writer, inputs: [{}]}}
  b: {{type: communication_matrix_writer, inputs: [{}]}}
)",
                                    operators, picks)) == 0);
    const std::string path = "out/rank_1_ascend_pt/ASCEND_PROFILER_OUTPUT/communication";
    return job.folder().read(path + ".json") + job.folder().read(path + "_matrix.json");
  };
  const std::string bridged = written("longest", "all_picks");
  CHECK_CONTAINS(bridged, R"("p2p":{)" + operator_entry("hcom_send@7") + R"(,"Total Op Info":)" +
                              total_record(1));
  CHECK_CONTAINS(bridged, R"("send-total@7":{"0-1":{"Transport Type":null,)");
  CHECK(bridged == written("comm_ops", "comm_picks"));
}

TEST_CASE("a pipeline that extends a built-in one may wire comm_ops and comm_links as before") {
  ClusterJob job;
  for (const int rank : {0, 1}) {
    job.operators(rank, step(9, operator_entry("a@7")));
    job.matrix(rank,
               R"("step":{"collective":{)" + object("reduce-total@7", link_entry("0-1")) + "}}");
  }
  REQUIRE(job.run({}, R"(
extends: cluster
transforms:
  comm_ops: {inputs: [steps], steps: "9"}
  comm_links: {inputs: {steps: steps, operators: comm_ops}}
)") == 0);
  CHECK_CONTAINS(job.written("cluster_communication.json"), R"("step9":{"a@7":{"0":{)");
  CHECK_CONTAINS(job.written("cluster_communication_matrix.json"), R"({"step9":{"reduce-total@7")");
}

TEST_CASE("blocks that the first release stored still open, and damaged ones do not") {
  SymbolPool symbols;
  Interner intern(symbols);
  const std::string head = raw_text("7") + raw_number<std::int64_t>(9);

  cluster::OperatorBlock operators;
  const auto& decode = record_type<cluster::OperatorBlock>().decode;
  decode(&operators, head + raw_text("a") + raw_text(R"({"x":1})"), intern);
  StageTest writer(register_cluster_stages, "cluster_communication_writer");
  writer.feed("operators", std::vector{operators})
      .rank(1)
      .feed("operators", std::vector{operators});
  CHECK(writer.run().files.at("cluster_analysis_output/cluster_communication.json") ==
        R"~({"(0, 1)":{"step9":{"a@7":{"0":{"x":1},"1":{"x":1}}}}})~"
        "\n");
  CHECK_THROWS_WITH(decode(&operators, head + raw_text("a") + "cut", intern),
                    "stored communication records are damaged; run again with --force");

  cluster::LinkBlock links;
  record_type<cluster::LinkBlock>().decode(&links,
                                           head + raw_text("send-total") + '\1' +
                                               raw_number<std::uint32_t>(2) +
                                               raw_number<std::uint32_t>(3) + raw_text("HCCS") +
                                               raw_text("a") + raw_number(8.0) + raw_number(0.5),
                                           intern);
  stored::LinkList list;
  cluster::LinkPacking::unpack(links.items, list);
  REQUIRE(list.row_size() == 1);
  const cluster::PackedLink link = cluster::LinkPacking::at(list, 0);
  CHECK(fmt::format("{} {} {}-{} {} {} {} {}", link.row, link.is_total, link.source, link.target,
                    link.transport, link.operator_name, link.size_mb,
                    link.transit_ms) == "send-total true 2-3 HCCS a 8 0.5");
}

TEST_CASE("blocks with a message for each name and each line of traffic still open") {
  stored::Operator record;
  record.set_start_ns(1500);
  stored::Operator::Traffic& line = *record.add_traffic();
  line.set_transport("HCCS");
  line.set_amount(8);
  stored::OperatorList list;
  list.add_names("a");
  list.set_records(record.SerializeAsString());
  list.add_sizes(list.records().size());
  stored::ClusterBlock block;
  block.set_mark(0xFFFFFFFF);
  block.set_group("7");
  block.set_items(list.SerializeAsString());

  SymbolPool symbols;
  Interner intern(symbols);
  std::vector<cluster::OperatorBlock> blocks(1);
  record_type<cluster::OperatorBlock>().decode(blocks.data(), block.SerializeAsString(), intern);
  StageTest writer(register_cluster_stages, "cluster_communication_writer");
  writer.feed("operators", std::vector(blocks)).rank(1).feed("operators", std::vector(blocks));
  const std::string written =
      writer.run().files.at("cluster_analysis_output/cluster_communication.json");
  CHECK_CONTAINS(written,
                 R"~("a@7":{"0":{"Communication Time Info":{"Start Timestamp(us)":1.500,)~");
  CHECK_CONTAINS(written, R"~({"HCCS":{"Transit Size(MB)":8.0,)~");
}

TEST_CASE("one rank is no cluster") {
  ClusterJob job;
  job.operators(0, step(9, operator_entry("a@7")));
  job.matrix(0, step(9, object("reduce-total@7", link_entry("0-0"))));
  REQUIRE(job.run() == 0);
  CHECK_FALSE(job.folder().exists("out/cluster_analysis_output"));
}

}  // namespace tracemill::test
