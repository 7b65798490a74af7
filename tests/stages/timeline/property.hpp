#pragma once

#include <sstream>

#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include "tests/support/check.hpp"

namespace tracemill::test::timeline {

/// Tries a RapidCheck property on the same cases every time, and shows a counterexample.
template <class Property>
bool holds(Property property) {
  rc::detail::TestParams parameters;
  parameters.seed = 20240607;
  parameters.maxSuccess = 150;
  rc::detail::TestListenerAdapter quiet;
  const rc::detail::TestResult result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters, quiet);
  if (result.is<rc::detail::SuccessResult>()) return true;
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  MESSAGE(message.str());
  return false;
}

}  // namespace tracemill::test::timeline
