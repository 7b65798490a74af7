// The four tables that give memory totals over time.
#pragma once

#include <string_view>

#include "stages/memory/sizes.hpp"
#include "tracemill/ascend/memory.hpp"
#include "tracemill/csv_reader.hpp"

namespace tracemill::memory {

/// The names of a table's columns; empty for those that it lacks.
struct SampleSource {
  const char* role;
  std::string_view component;
  std::string_view time;
  std::string_view allocated;
  std::string_view reserved;
  std::string_view active;
  std::string_view device;
  Unit unit;
  bool counts_nanoseconds = false;
};

extern const SampleSource graph_engine_samples;  // msprof's memory_record
extern const SampleSource framework_samples;     // cpu_ms_memory_record
extern const SampleSource process_samples;       // npu_mem
extern const SampleSource analysed_samples;      // an analysed memory_record.csv

CsvSpec spec_of(const SampleSource& source, const Capture& capture);

/// Makes a sample of a row. What the table does not name is the framework, on the capture's device.
class SampleColumns {
 public:
  SampleColumns(const SampleSource& source, const CsvTable& table, const Context& context);

  MemorySample operator()(CsvRows& row, Interner& intern) const;

 private:
  const SampleSource& source_;
  Symbol own_device_;
  std::size_t component_;
  std::size_t time_;
  std::size_t allocated_;
  std::size_t reserved_;
  std::size_t active_;
  std::size_t device_;
};

}  // namespace tracemill::memory
