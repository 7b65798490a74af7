#include "stages/minddata/register.hpp"
#include "tests/support/check.hpp"
#include "tracemill/ascend/minddata.hpp"
#include "tracemill/testing.hpp"

namespace tracemill {
namespace {

using Summaries = std::vector<DataOperatorSummary>;

/// A queue holds 100, so a lone sample is also a percentage.
struct Link {
  std::string type;
  std::vector<std::int64_t> samples;
  std::optional<double> cpu_pct = 50;
  std::int64_t workers = 1;
};

/// Each operator is fed by the next. One without samples has no queue.
std::vector<DataOperator> chain(const std::vector<Link>& links) {
  std::vector<DataOperator> operators;
  for (const Link& link : links) {
    DataOperator one{
        .id = std::ssize(operators), .type = link.type + "Op", .workers = link.workers};
    if (!operators.empty()) {
      one.parent = operators.back().id;
      operators.back().children = {one.id};
    }
    if (!link.samples.empty()) one.queue_length = 100;
    one.queue_samples = link.samples;
    one.cpu_pct = link.cpu_pct;
    one.sampling_interval_ms = 10;
    one.fully_profiled = true;
    one.batch_time_ms = 2.0 / 3;
    operators.push_back(one);
  }
  return operators;
}

Summaries summarize(const std::vector<Link>& links) {
  StageTest test(register_minddata_stages, "minddata_summary");
  return test.feed("operators", chain(links)).run().records<DataOperatorSummary>();
}

std::map<std::string, std::string> summary_files(Summaries summaries) {
  StageTest test(register_minddata_stages, "minddata_summary_writer");
  return test.feed("operators", std::move(summaries)).run().files;
}

TEST_CASE("the raw MindData table goes breadth first, past operators without a queue") {
  std::vector<DataOperator> operators =
      chain({{"Zip"}, {"Map", {1, 2}}, {"Generator", {50}}, {"Repeat"}, {"Take"}, {"Cifar", {0}}});
  operators[0].children = {1, 3};
  operators[2].children.clear();
  operators[5].queue_samples.clear();
  StageTest test(register_minddata_stages, "minddata_raw_writer");
  CHECK(test.feed("operators", operators)
            .run()
            .files.at("rank_0/ASCEND_PROFILER_OUTPUT/minddata_pipeline_raw_0.csv") ==
        "op_id,op_type,num_workers,output_queue_size,output_queue_average_size,output_queue_length,"
        "output_queue_usage_rate,sample_interval,parent_id,children_id\n"
        "0,ZipOp,1,,,,,10,,\"[1, 5]\"\n"
        "1,MapOp,1,\"[1, 2]\",1.5,100,0.015,10,0,[2]\n"
        "5,CifarOp,1,[],,100,,10,0,\n"
        "2,GeneratorOp,1,[50],50.0,100,0.5,10,1,\n");
}

TEST_CASE("the MindData summary is written as CSV and JSON") {
  const std::string stem = "rank_0/ASCEND_PROFILER_OUTPUT/minddata_pipeline_summary_0";
  Summaries summaries = summarize({{"DataQueue"}, {"Cifar", {0, 100, 100}, 100, 3}});
  auto files = summary_files(summaries);
  CHECK(files.at(stem + ".csv") ==
        "op_ids,0,1\nop_names,DataQueue,Cifar\npipeline_ops,DataQueue(id=0),Cifar(id=1)\n"
        "num_workers,1,3\nqueue_average_size,-1,66.67\nqueue_utilization_pct,-1,66.67\n"
        "queue_empty_freq_pct,-1,33.33\nchildren_ids,[1],[]\nparent_id,-1,0\n"
        "avg_cpu_pct,50.0,100.0\nper_pipeline_time,-1\nper_push_queue_time,-1\n"
        "per_batch_time,0.667\navg_cpu_pct_per_worker,50.0,33.33\n");
  CHECK_CONTAINS(files.at(stem + ".json"), R"("children_ids":[[1],[]],)");

  summaries[1].bottleneck_advice = "Do this.";
  files = summary_files(summaries);
  CHECK_CONTAINS(files.at(stem + ".json"), R"x("bottleneck_warning":["Cifar(id=1)"])x");
  CHECK_CONTAINS(files.at(stem + ".csv"), "bottleneck_suggestion,Do this.\n");

  summaries[0].fully_profiled = false;
  CHECK(summary_files(summaries).empty());
}

TEST_CASE("MindData advice needs the CPU use of every operator") {
  const Summaries summaries = summarize({{"DataQueue", {}, {}}, {"Cifar", {0}, 99}});
  CHECK(summaries.at(0).input_empty_pct == 100);
  CHECK(summaries.at(0).queue_advice == "");
  CHECK(summaries.at(1).cpu_advice == "");
  for (const auto& [name, text] : summary_files(summaries)) {
    CHECK(text.find("per_worker") == std::string::npos);
  }
}

TEST_CASE("MindData advice on CPU use") {
  const Summaries summaries = summarize({{"Shuffle", {}, 99},
                                         {"Map", {}, 150, 2},
                                         {"Map", {}, 152, 2},
                                         {"Map", {}, 39, 2},
                                         {"Map", {}, 40, 2},
                                         {"Map", {}, 1, 1},
                                         {"Map", {}, 99, 0}});
  for (const std::size_t id : {0, 1, 4, 5, 6}) CHECK(summaries.at(id).cpu_advice == "");
  CHECK(summaries.at(2).cpu_advice ==
        "Map(id=2) keeps its workers busy, at 76% of a core each. "
        "Raise its num_parallel_workers above 2.");
  CHECK_CONTAINS(summaries.at(3).cpu_advice,
                 "Map(id=3) uses only 19.5% of a core for each of its 2 workers");
}

TEST_CASE("MindData advice on queues") {
  const auto advice = [](const std::vector<Link>& links) {
    return summarize(links).at(0).queue_advice;
  };
  CHECK_CONTAINS(advice({{"Cifar", {49}}}),
                 "Cifar(id=0) reads slowly: its output queue is only 49%");
  CHECK(advice({{"Cifar", {50}}}) == "");

  for (const std::string sink : {"DataQueue", "DeviceQueue"}) {
    CHECK_CONTAINS(advice({{sink}, {"Repeat"}, {"Cifar", {0, 0, 9}}}),
                   sink + "(id=0) finds its input empty 66.67% of the time");
    CHECK(advice({{sink}, {"Cifar", {0, 0, 0, 9, 9}}}) == "");
  }

  CHECK_CONTAINS(advice({{"Map", {9}}, {"Cifar", {60}}}),
                 "Map(id=0) cannot keep up: its input queue is 60% full and its output queue 9%");
  CHECK(advice({{"Map", {10}}, {"Cifar", {60}}}) == "");
  CHECK(advice({{"Map"}, {"Cifar", {60}}}) == "");
  CHECK(advice({{"Batch", {0}}, {"Cifar", {60}}}) == "");
}

TEST_CASE("the MindData bottleneck is the lowest id that is busy or dry") {
  const auto advice = [](const std::vector<Link>& links) {
    std::string all;
    for (const DataOperatorSummary& one : summarize(links)) all += one.bottleneck_advice;
    return all;
  };
  CHECK(advice({{"DataQueue", {}, 99}, {"Map", {50}, 80}, {"Cifar", {50}, 90}}) ==
        "Map(id=1) limits the pipeline: its workers use 80% of a core each. Raise its "
        "num_parallel_workers above 1.");
  CHECK_CONTAINS(advice({{"Batch", {0}, 19}, {"Cifar", {9}}}),
                 "Batch(id=0) is where the pipeline runs dry");
  CHECK_CONTAINS(advice({{"Map", {61}, 19}, {"Cifar", {10}}}),
                 "is 10% full. Raise num_parallel_workers in Cifar(id=1)");
  CHECK(advice({{"Map", {60}, 19}, {"Cifar", {10}}}) == "");
  CHECK(advice({{"Map", {0}, 20}, {"Cifar", {0}}}) == "");
}

}  // namespace
}  // namespace tracemill
