#define DOCTEST_CONFIG_IMPLEMENT
#include <cstdlib>

#include <doctest/doctest.h>

int main(int argc, char** argv) {
  // Properties are seeded so that a failure repeats. Set RC_PARAMS to explore other seeds.
  setenv("RC_PARAMS", "seed=1", 0);
  return doctest::Context(argc, argv).run();
}
