// Where the molecules of a periodic cell lie when their field is summed.
#include "tests/kernels/md/fields/results.hpp"

namespace traygrid::md::fields {
namespace {

// In a cube of 40 Å, a rod of α carbons lies along x, with an ion at its tip and a free one beside it.
std::string wrapped_rod(double step, double water_width = 0) {
  std::string text = "CRYST1   40.000   40.000   40.000  90.00  90.00  90.00 P 1           1\n";
  int count = 0;
  const auto add = [&](const char* name, const char* residue, Vector place, double charge) {
    ++count;
    text += fmt::format("ATOM  {0:5} {1:4} {2:3}  {0:4}    {3:8.3f}{4:8.3f}{5:8.3f} {6:7.4f} 1.5000\n", count,
                        name, residue, place[0] + step - (place[0] + step < 40 ? 0 : 40), place[1], place[2],
                        charge);
  };
  // Most of the rod's atoms are at one end, so the tip is more than half a cell from its middle.
  for (int i = 0; i < 8; ++i) add("CA", "ALA", {3, 12 + 2.0 * i, 20}, 0);
  for (int i = 1; i < 9; ++i) add("CA", "ALA", {3 + 3.5 * i, 26, 20}, 0);
  add("MG", "MG", {34, 26, 20}, 2);
  add("CL", "CL", {water_width > 0 ? 35.0 : 22.0, 8, 20}, -1);
  if (water_width > 0) {
    for (const double side : {-0.5, 0.5})
      add("OW", "SOL", {14 + side * water_width, 20 + side * water_width, 20}, 0);
  }
  return text;
}

TEST_CASE("molecules are gathered around a solute that is not fitted, and a bound one stays at its site") {
  MemoryFiles files;
  const auto potential = [&](const std::string& point) {
    const AppResult result = run("potential", at_point({{"structure", "a.pqr"s}}, point), files);
    return result.figures.at("maximum");
  };
  for (const int step : {0, 7, 19}) {
    files["a.pqr"] = wrapped_rod(step);
    CHECK(potential(fmt::format("{},24,20", 34 + step)) == doctest::Approx(2.0 / 2 - 1.0 / 20));
  }
  // A file that has the solute in the middle of its water is taken as it is.
  files["a.pqr"] = wrapped_rod(0, 38);
  CHECK(potential("35,26,20") == doctest::Approx(2.0 / 1 - 1.0 / 18));
  // A few bound waters do not make it so, and the free ion goes to x = -5.
  files["a.pqr"] = wrapped_rod(0, 8);
  CHECK(potential("35,26,20") == doctest::Approx(2.0 / 1 - 1 / std::hypot(40, 18)));
}

}  // namespace
}  // namespace traygrid::md::fields
