// Tiny communication files.
#pragma once

#include <string>
#include <string_view>

#include <fmt/core.h>

#include "tracemill/ascend/timeline.hpp"

namespace tracemill::test {

/// A record of communication.json: 1 ms in transit, 3 waiting, and two packets of 4 MB by HCCS.
inline std::string operator_record(std::string_view start = "100") {
  return fmt::format(
      R"~({{"Communication Time Info":{{"Start Timestamp(us)":{},"Elapse Time(ms)":4.5,)~"
      R"~("Transit Time(ms)":1.0,"Wait Time(ms)":3.0,"Synchronization Time(ms)":2.0,)~"
      R"~("Idle Time(ms)":0.5,"Wait Time Ratio":0.75,"Synchronization Time Ratio":0.6667}},)~"
      R"~("Communication Bandwidth Info":{{"RDMA":{{"Transit Size(MB)":0,"Transit Time(ms)":0,)~"
      R"~("Bandwidth(GB/s)":0,"Large Packet Ratio":0,"Size Distribution":{{}}}},)~"
      R"~("HCCS":{{"Transit Size(MB)":8.0,"Transit Time(ms)":0.75,"Bandwidth(GB/s)":10.6667,)~"
      R"~("Large Packet Ratio":0.0,"Size Distribution":{{"4.0":[2,0.75]}}}}}}}})~",
      std::string(start) + (start.find_first_of(".e") == std::string_view::npos ? ".000" : ""));
}

/// The total of `count` such records.
inline std::string total_record(int count) {
  return fmt::format(
      R"~({{"Communication Time Info":{{"Elapse Time(ms)":{0:#},"Transit Time(ms)":{1}.0,)~"
      R"~("Wait Time(ms)":{2}.0,"Synchronization Time(ms)":{3}.0,"Idle Time(ms)":{4:#},)~"
      R"~("Wait Time Ratio":0.75,"Synchronization Time Ratio":0.6667}},)~"
      R"~("Communication Bandwidth Info":{{"RDMA":{{"Transit Time(ms)":0.0,)~"
      R"~("Transit Size(MB)":0.0,"Size Distribution":{{}},"Bandwidth(GB/s)":0.0}},)~"
      R"~("HCCS":{{"Transit Time(ms)":{5:#},"Transit Size(MB)":{6}.0,)~"
      R"~("Size Distribution":{{"4.0":[{3},{5:#}]}},"Bandwidth(GB/s)":10.6667}}}}}})~",
      4.5 * count, count, 3 * count, 2 * count, 0.5 * count, 0.75 * count, 8 * count);
}

/// A member of communication.json.
inline std::string operator_entry(std::string_view key, std::string_view start = "100") {
  return fmt::format(R"("{}":{})", key, operator_record(start));
}

/// A member of an operator's or a pick's object in communication_matrix.json.
inline std::string link_entry(std::string_view ends, double size_mb = 8, double transit_ms = 2,
                              std::string_view more_fields = "") {
  return fmt::format(R"~("{}":{{"Transport Type":"HCCS","Transit Size(MB)":{},)~"
                     R"~("Transit Time(ms)":{},"Bandwidth(GB/s)":{}{}}})~",
                     ends, size_mb, transit_ms, size_mb / transit_ms, more_fields);
}

/// A step whose window runs between these microseconds.
inline StepWindow window(std::int64_t step, std::int64_t start_us, std::int64_t end_us) {
  return {.step = step, .start = start_us * 1000, .end = end_us * 1000};
}

}  // namespace tracemill::test
