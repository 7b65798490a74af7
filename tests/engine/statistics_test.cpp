#include "tracemill/statistics.hpp"

#include "tests/support/check.hpp"

namespace tracemill {
namespace {

TEST_CASE("percentiles interpolate, and the median is the 50th") {
  CHECK(median({9, 1, 4}) == 4);
  CHECK(median(as_reals(std::vector<std::int64_t>{9, 1, 4, 3})) == 3.5);
  CHECK(percentile({10, 40, 20, 30}, 0) == 10);
  CHECK(percentile({10, 40, 20, 30}, 90) == doctest::Approx(37));
  CHECK(percentile({10, 40, 20, 30}, 100) == 40);
}

TEST_CASE("the robust estimates of spread ignore an outlier and a shift") {
  const std::vector<double> values = {2, 4, 4, 4, 5, 5, 7, 9};
  CHECK(mean(values) == 5);
  CHECK(variance(values) == doctest::Approx(32.0 / 7));
  CHECK(robust_deviation({1, 2, 3, 4, 1000}) == doctest::Approx(1.4826).epsilon(1e-4));
  CHECK(neighbour_deviation(std::vector<double>{1, 2, 1, 51, 52, 51}) ==
        doctest::Approx(1.0483).epsilon(1e-4));
}

TEST_CASE("too few values give 0") {
  CHECK(mean({}) == 0);
  CHECK(median({}) == 0);
  CHECK(robust_deviation({}) == 0);
  const std::vector<double> one = {7};
  CHECK(variance(one) == 0);
  CHECK(neighbour_deviation(one) == 0);
  CHECK(trend_of(one).significance == 0);
}

TEST_CASE("Student's t matches its table") {
  CHECK(student_t(0.975, 1) == doctest::Approx(12.706).epsilon(1e-4));
  CHECK(student_t(0.975, 6) == doctest::Approx(2.447).epsilon(1e-4));
  CHECK(student_t(0.005, 30) == doctest::Approx(-2.750).epsilon(1e-4));
  CHECK_THROWS(student_t(0.5, 0));
}

TEST_CASE("a trend ignores one wild value") {
  const Trend trend = trend_of(std::vector<double>{0, 2, 4, 6, 8, 100});
  CHECK(trend.slope == 2);
  CHECK(trend.significance == doctest::Approx(2.818).epsilon(1e-3));
}

}  // namespace
}  // namespace tracemill
