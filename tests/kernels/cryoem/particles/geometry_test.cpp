#include "kernels/apps/cryoem/particles/geometry.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "kernels/apps/cryoem/particles/symmetry.hpp"
#include "tests/common/base/refusal.hpp"

namespace traygrid::cryoem {
namespace {

using doctest::Approx;

bool are_alike(const Rotation& one, const Rotation& other) {
  for (int i = 0; i < 9; ++i) {
    if (std::abs(one.rows[i / 3][i % 3] - other.rows[i / 3][i % 3]) > 1e-4) return false;
  }
  return true;
}

TEST_CASE("angles turn as RELION's do") {
  CHECK(are_alike(Rotation::of({.rot = 90}), {{{{0, 1, 0}, {-1, 0, 0}, {0, 0, 1}}}}));
  CHECK(are_alike(Rotation::of({.tilt = 90}), {{{{0, 0, -1}, {0, 1, 0}, {1, 0, 0}}}}));
  CHECK(are_alike(Rotation::of({.rot = 90, .tilt = 90}), {{{{0, 0, -1}, {-1, 0, 0}, {0, 1, 0}}}}));
  CHECK(are_alike(Rotation::of({.tilt = 90, .psi = 90}), {{{{0, 1, 0}, {0, 0, 1}, {1, 0, 0}}}}));
}

TEST_CASE("a rotation's angles give it back, at the poles too") {
  for (const double tilt : {0.0, 1e-5, 0.01, 37.0, 90.0, 179.999, 180.0}) {
    for (const double rot : {-170, 0, 65}) {
      const Rotation rotation = Rotation::of({rot, tilt, 112});
      CHECK(are_alike(Rotation::of(rotation.angles()), rotation));
    }
  }
}

TEST_CASE("the angle between rotations allows for symmetry, which acts on the map") {
  const Rotation one = Rotation::of({10, 50, 30});
  const Rotation other = Rotation::of({110, 50, 30});
  CHECK(degrees_between(one, other, point_group("C1")) == Approx(100));
  CHECK(degrees_between(one, other, point_group("C4")) == Approx(10).epsilon(1e-3));
}

TEST_CASE("point groups have their orders") {
  for (const auto& [name, order] : {std::pair{"C1", 1},
                                    {"c7", 7},
                                    {"C100", 100},
                                    {"D1", 2},
                                    {"D100", 200},
                                    {"T", 12},
                                    {"O", 24},
                                    {"I", 60},
                                    {"I1", 60},
                                    {"I3", 60},
                                    {"I4", 60}})
    CHECK(std::ssize(point_group(name)) == order);
  for (const char* name : {"", "C", "C0", "C101", "D-2", "I5", "C2v"})
    CHECK_REFUSED(point_group(name), "is no point group");
}

TEST_CASE("every direction is near a spread view, and few views are alike") {
  constexpr double step = 7.5;
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  const std::size_t all = spread_views(step, point_group("C1")).size();
  for (const char* name : {"C1", "C2", "D7", "T", "O", "I"}) {
    const std::vector<Rotation> group = point_group(name);
    const std::vector<Rotation> views = spread_views(step, group);
    CHECK(views.size() * group.size() < 2 * all);
    for (int i = 0; i < 100; ++i) {
      const Rotation wanted = Rotation::of({180 * uniform(random), to_degrees(std::acos(uniform(random)))});
      double nearest = -1;
      for (const Rotation& element : group) {
        const Vector3 mate = (wanted * element).row(2);
        for (const Rotation& view : views) nearest = std::max(nearest, dot(view.row(2), mate));
      }
      CHECK(nearest > std::cos(to_radians(step)));
    }
  }
}

}  // namespace
}  // namespace traygrid::cryoem
