// The name of routine.hpp in the first release.
#pragma once

#include "tracemill/routine.hpp"
