#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>

#include <google/protobuf/arena.h>

#include "tracemill/paged.hpp"

namespace tracemill {

/// An empty message that keeps its arrays in paged memory.
template <class Message>
std::shared_ptr<Message> make_paged_message(std::size_t expected_size = 0) {
  constexpr std::size_t largest_block = std::size_t{16} << 20;
  google::protobuf::ArenaOptions options;
  options.start_block_size = std::max(options.start_block_size, expected_size);
  options.max_block_size = largest_block;
  options.block_alloc = allocate_paged;
  options.block_dealloc = free_paged;
  const auto arena = std::make_shared<google::protobuf::Arena>(options);
  return {arena, google::protobuf::Arena::CreateMessage<Message>(arena.get())};
}

/// The copy's arrays have no spare room, which after parsing can be half of them.
template <class Message>
std::shared_ptr<Message> paged_copy(const Message& message) {
  auto copy = make_paged_message<Message>(message.SpaceUsedLong());
  copy->CopyFrom(message);
  return copy;
}

}  // namespace tracemill
