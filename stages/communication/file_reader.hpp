#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "tracemill/context.hpp"
#include "tracemill/routine.hpp"

namespace tracemill::communication {

/// `have_steps` tells whether the file stated the records' steps, as an analysed one does.
template <class Record>
using TakeRecords = std::function<void(std::vector<Record>&& records, bool have_steps)>;

/// Reads the capture's files of one role, parsing pieces in parallel and reporting their problems.
/// `take` gets the records in order, as one of the stage's own calls. For CommunicationOperator
/// and LinkTransfer.
template <class Record>
Routine read_files(const Context& context, std::string_view role, TakeRecords<Record> take);

}  // namespace tracemill::communication
