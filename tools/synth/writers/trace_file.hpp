#pragma once

#include <string_view>

#include "tools/synth/writers/capture.hpp"

namespace tracemill::synth {

// The layers of msprof's timeline, valued by their sort index.
enum class TraceLayer {
  collector = 5,
  python = 6,
  cann = 7,
  hardware = 13,
  frequency = 14,
  communication = 15,
  hbm = 17,
  llc = 18,
  memory = 19,
  accelerator_counters = 21,
  quality_of_service = 22,
  overlap = 23,
};

struct Track {
  TraceLayer layer;
  int thread;
};

// A Chrome trace on one line, with msprof's spelling and key order. Names must come escaped.
class TraceFile {
 public:
  explicit TraceFile(const Capture& capture);

  void name_layer(TraceLayer layer, std::string_view name, std::string_view label);
  void name_thread(Track track, std::string_view name);

  void slice(Track track, std::string_view name, Interval time);
  // `format` gives the members of the event's args.
  template <typename... Arguments>
  void slice(Track track, std::string_view name, Interval time,
             fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    begin_slice(track, name, time);
    file_.write(R"("args": {)");
    file_.print(format, std::forward<Arguments>(arguments)...);
    file_.write(R"(}, "ph": "X"})");
  }

  template <typename... Arguments>
  void counter(TraceLayer layer, std::string_view name, Nanoseconds time,
               fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    begin_counter(layer, name, time);
    file_.print(format, std::forward<Arguments>(arguments)...);
    file_.write(R"(}, "ph": "C"})");
  }

  void start_flow(Track track, std::string_view id, Nanoseconds time);
  void end_flow(Track track, std::string_view id, Nanoseconds time);

  void close();

 private:
  void metadata(Track track, std::string_view name, std::string_view args);
  void begin_slice(Track track, std::string_view name, Interval time);
  void begin_counter(TraceLayer layer, std::string_view name, Nanoseconds time);

  const Capture& capture_;
  OutputFile file_;
  Separator separator_;
};

}  // namespace tracemill::synth
