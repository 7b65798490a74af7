// doctest, able to print strings and to check for a part of one.
#pragma once

#include <ostream>
#include <string>
#include <string_view>

#include <doctest/doctest.h>

#define CHECK_CONTAINS(text, part)                                                           \
  do {                                                                                       \
    const std::string searched_text(text);                                                   \
    const std::string wanted_part(part);                                                     \
    CHECK_MESSAGE(searched_text.find(wanted_part) != std::string::npos, "no '", wanted_part, \
                  "' in: ", searched_text);                                                  \
  } while (false)
