#include "kernels/apps/tomography/scan/angles.hpp"

#include <numbers>
#include <numeric>

#include "tests/common/base/refusal.hpp"
#include "tests/kernels/fbp/phantom.hpp"

namespace traygrid::fbp {
namespace {

using Numbers = std::vector<double>;
using std::numbers::pi;

Numbers angles_in(std::string_view text) { return parse_angle_file(text, "a.txt").values; }

TEST_CASE("angles read the same however they were saved") {
  for (const std::string text : {
           "-1.5\n0\n22.25",
           "\uFEFF  -1.50\r\n\r\n+0.00\r\n2.225e1\r\n",
           "-1.5°\r0°\r22.25°\r",
           "\u22121,5°\n0°\n22,25°\n",
           "Angle\n-1,5\n0\n22,25\n",
           "\"-1,5\"\n\"0\"\n\"22,25\"\n",
           "Scan 12 of May, 3 views\n\nangle (deg)\n-1.5 deg\n0 deg\n22.25 deg\nEND\n",
           "# by hand\n-1.5  # first\n0\n% 7\n22.25\n",
           "-1.5 0 22.25",
           "-1.5,0,22.25,",
           "-1,5; 0; 22,25",
           "-1,5, 0, 22,25",
           "theta = [-1.5, 0, 22.25]",
           "[-1.5 0\n 22.25]",
           "-1.5,,\n,,\n0,,\n22.25,,\n",
           "1\t-1.5\n2\t0\n3\t22.25\n",
           "0,-1.5\n1,0\n2,22.25\n",
           "sep=;\nn;theta\n0;-1,5\n1;0\n2;22,25\n",
           "1,\"-1,5\"\n2,0\n3,\"22,25\"\n",
           "file,angle\np_1.tif,-1.5\np_2.tif,0\np_3.tif,22.25\n",
           "time (s),Angle (deg),dose\n7,-1.5,3\n9,0,1\n14,22.25,2\n",
       }) {
    CAPTURE(text);
    CHECK(angles_in(text) == Numbers{-1.5, 0, 22.25});
  }
}

TEST_CASE("whole numbers around a comma are decimals or an index, whichever they can be") {
  CHECK(angles_in("0,0\n1,0\n2,0\n") == Numbers{0, 1, 2});
  CHECK(angles_in("0,00\n1,01\n2,02\n") == Numbers{0, 1.01, 2.02});
  CHECK(angles_in("0,0\n1,60\n2,120\n") == Numbers{0, 60, 120});
  CHECK(angles_in("1,0\n2,1\n3,2\n4,10\n") == Numbers{0, 1, 2, 10});
  CHECK(angles_in("n,angle\n0,1\n1,3\n2,5\n") == Numbers{1, 3, 5});
  CHECK_REFUSED(angles_in("0,1\n1,3\n2,5\n"), "line 1: '0,1' could be one angle, or an index and an angle");
}

TEST_CASE("what is no angle, or might be either, is refused by line") {
  CHECK_REFUSED(angles_in("0\n1O\n20\n"), "a.txt line 2: '1o'");
  CHECK_REFUSED(angles_in("nan\n10\n20\n"), "line 1: 'nan'");
  CHECK_REFUSED(angles_in("(10)\n0\n10\n"), "line 1: '(10)'");
  CHECK_REFUSED(angles_in("10 7\n20 3\n30 5\n"), "either 10 or 7");
  CHECK_REFUSED(angles_in("0 -5\n1\n2 5\n"), "line 2 has fewer numbers");
  CHECK_REFUSED(angles_in("angle\n"), "holds no angles");
}

TEST_CASE("radians are known by their label or their span") {
  CHECK(to_radians({{0, 1.5, 6.28}}) == Numbers{0, 1.5, 6.28});
  CHECK(to_radians({{0, 180}}) == Numbers{0, pi});
  CHECK(to_radians(parse_angle_file("theta (rad)\n0\n20\n", "a")) == Numbers{0, 20});
  CHECK_REFUSED(to_radians({{5, 5, 5}}), "all lie at 5");
}

TEST_CASE("known units are converted, and others refused") {
  CHECK(to_radians({{0, 180'000}, "mdeg"})[1] == doctest::Approx(pi));
  CHECK(to_radians({{0, 3000}, "Milliradians"})[1] == doctest::Approx(3));
  CHECK(to_radians({{0, 180}, "degrees "})[1] == doctest::Approx(pi));
  CHECK_REFUSED(to_radians({{0, 180}, "steps"}), "unknown unit 'steps'");
}

TEST_CASE("angles that make an unlikely scan are doubted, saying how they were read") {
  const auto doubts = [](const AngleList& angles, const char* words) {
    return doubt_about(angles).value_or("").find(words) != std::string::npos;
  };
  CHECK(doubts({steps(0, 1, 180), "rad"}, "read as radians and span 10255.9 degrees"));
  CHECK(doubts({steps(0, 1000, 180)}, "many turns"));
  CHECK(doubts({in_radians(steps(0, 4, 180))}, "read as degrees and span 12.4966 degrees"));
  for (const double golden : {111.246, 137.5, 137.5078}) {
    CHECK(doubts({in_radians(steps(0, golden, 150))}, "golden angle"));
    CHECK(!doubt_about({in_radians(steps(0, golden, 150)), "rad"}));
    CHECK(!doubt_about({steps(0, golden, 150)}));
  }
  for (const Numbers& likely : {steps(0, 2.4, 150), steps(0, 4, 180), steps(-30, 3, 21), steps(0, 0.1, 32)}) {
    CHECK(!doubt_about({likely}));
  }
}

TEST_CASE("a range includes both its ends") {
  CHECK(parse_angle_range("-60:60", 3).value().values == Numbers{-60, 0, 60});
  CHECK(parse_angle_range("180:0", 2).value().values == Numbers{180, 0});
  CHECK(!parse_angle_range("0:180:1", 3));
  CHECK_REFUSED(parse_angle_range("0:3.14", 3), "is in degrees");
}

void check_weights(const Numbers& degrees, const Numbers& proportions) {
  const Numbers weights = view_weights(in_radians(degrees));
  const double total = std::accumulate(proportions.begin(), proportions.end(), 0.0);
  for (std::size_t view = 0; view < weights.size(); ++view) {
    CHECK(weights[view] == doctest::Approx(pi * proportions[view] / total));
  }
}

TEST_CASE("views share the half turn") {
  check_weights({0, 60, 120}, {1, 1, 1});
  check_weights({0, 60, 120, 180}, {1, 2, 2, 1});
  check_weights({0, 90, 180, 270, 360}, {2, 3, 2, 3, 2});
  check_weights({90, 0, 30, 120}, {45, 45, 45, 45});
  check_weights({0, 30, 60, 120}, {45, 30, 45, 60});
  check_weights(steps(-60, 3, 41), Numbers(41, 1));
}

}  // namespace
}  // namespace traygrid::fbp
