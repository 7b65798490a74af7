// Any bytes as one of the small files that give a raw capture's clocks and chip, beside sound
// records. The first byte chooses the file.
#include <array>
#include <cstdint>

#include "tests/fuzz/raw_stages.hpp"

using tracemill::test::MadeCapture;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static constexpr std::array files = {
      "host/info.json",        "host/start_info",           "host/host_start.log",
      "device_3/start_info.3", "device_3/host_start.log.3", "device_3/dev_start.log.3",
      "device_3/info.json.3",  "device_3/sample.json"};
  if (size == 0) return 0;
  MadeCapture made;
  made.add_kernels(2);
  made.add_all_reduce(50, 0);
  const std::uint64_t end = MadeCapture::device_tick(105);
  made.add(MadeCapture::counters,
           MadeCapture::device_record(128, 40, 2, 0).u64(32, 9000).u64(48, 4000).u64(120, end));
  made.files[files[data[0] % files.size()]].assign(data + 1, data + size);
  tracemill::test::RawStages(made).check();
  return 0;
}
