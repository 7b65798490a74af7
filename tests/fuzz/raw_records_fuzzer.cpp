// Any bytes as a raw capture's data files. The input is a list of sections: a byte that chooses the
// file, two that give a length, and that many to append to the file.
#include <array>
#include <cstdint>
#include <string_view>

#include "tests/fuzz/raw_stages.hpp"

using tracemill::test::MadeCapture;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static constexpr std::array files = {MadeCapture::calls,
                                       MadeCapture::tracks,
                                       MadeCapture::nodes,
                                       MadeCapture::tensors,
                                       MadeCapture::steps,
                                       MadeCapture::hashes,
                                       MadeCapture::marks,
                                       MadeCapture::counters,
                                       MadeCapture::scheduler,
                                       "host/data/unaging.additional.type_info_dic.slice_0",
                                       "host/data/aging.additional.context_id_info.slice_0",
                                       "host/data/aging.compact.hccl_op_info.slice_0",
                                       "host/data/aging.compact.expand_stream_spec.slice_0",
                                       "device_3/data/lpmFreqConv.data.3.slice_0",
                                       "device_3/data/stars_soc.data.3.slice_1",
                                       "device_3/data/stars_soc.data.3.slice_0.done"};
  MadeCapture made;
  for (std::string_view left(reinterpret_cast<const char*>(data), size); left.size() > 3;) {
    const auto byte = [left](std::size_t at) { return static_cast<std::uint8_t>(left[at]); };
    const std::string_view section = left.substr(3, byte(1) + std::size_t{256} * byte(2));
    made.files[files[byte(0) % files.size()]] += section;
    left.remove_prefix(3 + section.size());
  }
  tracemill::test::RawStages(made).check();
  return 0;
}
