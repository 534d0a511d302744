// Holds one compute path's projector and iterative methods against plain sums in double precision.
#include <doctest/doctest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>
#include <utility>

#include "kernels/apps/tomography/iterative/slice_solver.hpp"
#include "tests/common/base/refusal.hpp"
#include "tests/kernels/devices/device_under_test.hpp"
#include "tests/kernels/fbp/reconstruction/oracle.hpp"

namespace traygrid::fbp {
namespace {

using std::numbers::pi;
using Floats = std::vector<float>;
using Doubles = std::vector<double>;

Device& device() {
  static const auto opened = open_device_under_test();
  return *opened;
}

Floats noise(std::size_t count, float least = -1) {
  std::mt19937 random(count);
  Floats values(count);
  std::ranges::generate(values, [&] { return std::uniform_real_distribution<float>(least, 1)(random); });
  return values;
}

double dot(const auto& x, const auto& y) {
  return std::inner_product(x.begin(), x.end(), y.begin(), 0.0, std::plus(), std::multiplies<double>());
}

double relative_error(const auto& values, const auto& expected) {
  REQUIRE(values.size() == expected.size());
  Doubles errors(values.size());
  std::ranges::transform(values, expected, errors.begin(), std::minus<double>());
  return std::sqrt(dot(errors, errors) / dot(expected, expected));
}

// The views include those along the rows, the columns and the diagonals.
Rays uneven_rays(int side, int columns, double center) {
  Rays rays{side, center, {0, pi / 4, pi / 2, 3 * pi / 4, pi, -pi / 2}, noise(columns, 0.5)};
  for (const float share : noise(13)) rays.angles.push_back(2 * pi * share);
  return rays;
}

Rays even_rays(int side, int views) {
  const Geometry geometry = oracle::even_scan(side, views, side / 2.0 - 0.3);
  return {side, geometry.center, geometry.angles, Floats(side, 1)};
}

// Joseph's matrix, entry by entry.
class Matrix {
 public:
  explicit Matrix(const Rays& rays) : rays_(rays.sinograms(1).pixels()), pixels_(rays.slices(1).pixels()) {
    for (int view = 0; view < rays.views(); ++view) {
      const double cosine = std::cos(rays.angles[view]);
      const double sine = std::sin(rays.angles[view]);
      const double length = 1 / std::max(std::abs(cosine), std::abs(sine));
      for (int pixel = 0; pixel < rays.side * rays.side; ++pixel) {
        const int x = pixel % rays.side - rays.side / 2;
        const int y = pixel / rays.side - rays.side / 2;
        const double position = rays.center + x * cosine - y * sine;
        const auto before = static_cast<int>(std::floor(position));
        for (int bin = std::max(before, 0); bin < std::min(before + 2, rays.columns()); ++bin) {
          const double weight = length * std::max(0.0, 1 - length * std::abs(position - bin));
          entries_.push_back({view * rays.columns() + bin, pixel, rays.gains[bin] * weight});
        }
      }
    }
  }

  Doubles times(const auto& slice) const {
    Doubles sinogram(rays_);
    for (const auto& [ray, pixel, weight] : entries_) sinogram[ray] += weight * slice[pixel];
    return sinogram;
  }
  Doubles transposed_times(const auto& sinogram) const {
    Doubles slice(pixels_);
    for (const auto& [ray, pixel, weight] : entries_) slice[pixel] += weight * sinogram[ray];
    return slice;
  }

 private:
  struct Entry {
    int ray;
    int pixel;
    double weight;
  };
  std::size_t rays_;
  std::size_t pixels_;
  std::vector<Entry> entries_;
};

std::span<const float> image_of(const Floats& values, Shape shape, int image) {
  return std::span(values).subspan(image * shape.image_pixels(), shape.image_pixels());
}

Stack stack_of(Algebra& algebra, Shape shape, const Floats& values) {
  Stack stack = algebra.filled(shape, 0);
  for (int image = 0; image < shape.images; ++image)
    algebra.write(stack, image, image_of(values, shape, image));
  return stack;
}

Floats values_of(Algebra& algebra, const Stack& stack) {
  const std::size_t pixels = stack.shape.image_pixels();
  Floats values(stack.shape.pixels());
  for (int image = 0; image < stack.shape.images; ++image)
    algebra.read(stack, image, std::span(values).subspan(image * pixels, pixels));
  return values;
}

void check_projector(const Rays& rays, int count, Device& on = device()) {
  INFO("side ", rays.side, ", ", rays.columns(), " columns, ", count, " slices");
  const auto algebra = make_algebra(rays, on);
  const Floats x = noise(rays.slices(count).pixels());
  const Floats y = noise(rays.sinograms(count).pixels());
  Stack sinograms = algebra->filled(rays.sinograms(count), NAN);
  Stack slices = algebra->filled(rays.slices(count), NAN);
  algebra->project(stack_of(*algebra, slices.shape, x), sinograms);
  algebra->back_project(stack_of(*algebra, sinograms.shape, y), slices);
  const Floats projected = values_of(*algebra, sinograms);
  const Floats back = values_of(*algebra, slices);
  CHECK(std::abs(dot(projected, y) - dot(x, back)) < 1e-6 * std::sqrt(dot(projected, projected) * dot(y, y)));
  const Matrix matrix(rays);
  for (int image = 0; image < count; ++image) {
    CHECK(relative_error(image_of(projected, sinograms.shape, image),
                         matrix.times(image_of(x, slices.shape, image))) < 1e-5);
    CHECK(relative_error(image_of(back, slices.shape, image),
                         matrix.transposed_times(image_of(y, sinograms.shape, image))) < 1e-5);
  }
}

TEST_CASE("projection is Joseph's, and back-projection is its adjoint") {
  check_projector(uneven_rays(1, 1, 0.2), 1);
  check_projector(uneven_rays(37, 37, 18), 6);
  check_projector(uneven_rays(70, 33, 2.6), 4);
  check_projector(uneven_rays(20, 150, 140.3), 1);
  check_projector(uneven_rays(260, 130, 70.5), 1);
}

TEST_CASE("each set of vector instructions projects alike") {
  if (device().gpu() != nullptr) return;
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().DeInit();
    check_projector(uneven_rays(70, 61, 25.3), 5);
  }
  hwy::SetSupportedTargetsForTest(0);
  hwy::GetChosenTarget().DeInit();
}

TEST_CASE("the divergence is the gradient's adjoint, and no vector passes its limit") {
  const Rays rays = even_rays(21, 2);
  const Shape shape = rays.slices(2);
  const auto algebra = make_algebra(rays, device());
  const Floats values = noise(shape.pixels());
  const Stack x = stack_of(*algebra, shape, values);
  Stack across = algebra->filled(shape, 0);
  Stack down = algebra->filled(shape, 0);
  Stack divergence = algebra->filled(shape, 0);
  algebra->add_gradient(across, down, {1, 1}, x, {100, 0.25});
  algebra->add_divergence(divergence, across, down);
  const Floats u = values_of(*algebra, across);
  const Floats v = values_of(*algebra, down);
  CHECK(u[0] == values[1] - values[0]);
  CHECK(v[0] == values[21] - values[0]);
  const double squares =
      inner_products(*algebra, across, across)[0] + inner_products(*algebra, down, down)[0];
  CHECK(inner_products(*algebra, x, divergence)[0] == doctest::Approx(-squares));
  float longest = 0;
  for (std::size_t i = shape.image_pixels(); i < u.size(); ++i)
    longest = std::max(longest, std::hypot(u[i], v[i]));
  CHECK(longest == doctest::Approx(0.25));
}

// Each slice has a disc of another size and unit, under noise. The second is blank.
Floats noisy_discs(const Rays& rays, int count) {
  const Geometry geometry{.columns = rays.columns(), .center = rays.center, .angles = rays.angles};
  Floats sinograms = noise(rays.sinograms(count).pixels());
  auto value = sinograms.begin();
  for (int slice = 0; slice < count; ++slice) {
    const float unit = slice == 1 ? 0 : std::pow(1000.0F, static_cast<float>(slice % 7) - 3);
    for (const float integral : oracle::project(geometry, {2, -3, rays.side * (0.3 - 0.01 * slice), 1})) {
      *value = unit * (integral + *value);
      ++value;
    }
  }
  return sinograms;
}

Floats solve(const Rays& rays, const Floats& sinograms, Solving solving, Device& on = device()) {
  Floats slices(sinograms.size() / rays.sinograms(1).pixels() * rays.slices(1).pixels(), NAN);
  SliceSolver(on, rays, rays.side, solving).solve(sinograms, {{0, solving.iterations}}, slices);
  return slices;
}

Doubles plus_scaled(Doubles x, double factor, const auto& y) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] += factor * y[i];
  return x;
}

TEST_CASE("sirt is what its formula says") {
  const Rays rays = even_rays(32, 12);
  const Floats b = noisy_discs(rays, 1);
  const Matrix a(rays);
  const Doubles row_sums = a.times(Doubles(rays.slices(1).pixels(), 1));
  const Doubles column_sums = a.transposed_times(Doubles(b.size(), 1));
  for (const bool is_bounded : {true, false}) {
    Doubles x(column_sums.size());
    for (int iteration = 0; iteration < 20; ++iteration) {
      Doubles excess = plus_scaled(a.times(x), -1, b);
      std::ranges::transform(excess, row_sums, excess.begin(), std::divides());
      const Doubles back = a.transposed_times(excess);
      for (std::size_t i = 0; i < x.size(); ++i)
        x[i] = std::max(x[i] - back[i] / column_sums[i], is_bounded ? 0 : -HUGE_VAL);
    }
    CHECK(relative_error(solve(rays, b, {Method::sirt, 20, 1, is_bounded}), x) < 1e-5);
  }
}

TEST_CASE("without its bound, cgls follows the textbook's") {
  const Rays rays = even_rays(32, 12);
  const Floats b = noisy_discs(rays, 1);
  const Matrix a(rays);
  Doubles residual(b.begin(), b.end());
  Doubles direction = a.transposed_times(residual);
  Doubles x(direction.size());
  double squares = dot(direction, direction);
  for (int iteration = 0; iteration < 3; ++iteration) {
    const Doubles projected = a.times(direction);
    const double length = squares / dot(projected, projected);
    x = plus_scaled(x, length, direction);
    residual = plus_scaled(residual, -length, projected);
    const Doubles gradient = a.transposed_times(residual);
    direction = plus_scaled(gradient, dot(gradient, gradient) / squares, direction);
    squares = dot(gradient, gradient);
  }
  CHECK(relative_error(solve(rays, b, {Method::cgls, 3, 1, false}), x) < 0.01);
}

// Scaling a slice scales its total variation, so at the minimum <b - A x, A x> = weight * TV(x).
TEST_CASE("tv ends where misfit and total variation balance") {
  const Rays rays = even_rays(32, 12);
  const Floats b = noisy_discs(rays, 1);
  const Floats x = solve(rays, b, {Method::tv, 300});
  double variation = 0;
  for (std::size_t i = 0; i < x.size(); ++i)
    variation += std::hypot(i % 32 < 31 ? x[i + 1] - x[i] : 0.0, i + 32 < x.size() ? x[i + 32] - x[i] : 0.0);
  const Doubles projected = Matrix(rays).times(x);
  const double pull = dot(b, projected) - dot(projected, projected);
  CHECK(pull / variation / derive_tv_weight(b, 32).weight == doctest::Approx(1).epsilon(0.02));
}

TEST_CASE("a slice does not depend on the device, its neighbours, or where the iterations were interrupted") {
  const Rays rays = even_rays(40, 15);
  constexpr int count = 7;
  const Floats sinograms = noisy_discs(rays, count);
  const auto serial = open_device(Backend::serial, 0, 1);
  for (const Method method : {Method::sirt, Method::cgls, Method::tv}) {
    const Solving solving{method, 20};
    Floats state;
    std::size_t loaded = 0;
    Run run{.iterations = {0, 9}};
    run.save = [&](std::span<const float> values) { std::ranges::copy(values, std::back_inserter(state)); };
    SliceSolver(device(), rays, rays.side, solving).solve(sinograms, run, {});
    CHECK(state.size() * sizeof(float) == count * state_bytes(rays, method));
    run = {.iterations = {9, 20}};
    run.load = [&](std::span<float> values) {
      std::copy_n(&state[std::exchange(loaded, loaded + values.size())], values.size(), values.begin());
    };
    Floats slices(rays.slices(count).pixels());
    const Misfit misfit = SliceSolver(device(), rays, rays.side, solving).solve(sinograms, run, slices);
    CHECK((slices == solve(rays, sinograms, solving)));
    CHECK(std::ranges::min(slices) == 0);
    CHECK(std::ranges::max(image_of(slices, rays.slices(count), 1)) == 0);
    if (method != Method::tv) CHECK(std::ranges::is_sorted(misfit.residuals, std::greater()));
    for (const int slice : {0, 3, 6}) {
      const auto own = image_of(sinograms, rays.sinograms(count), slice);
      const Floats alone = solve(rays, {own.begin(), own.end()}, solving, *serial);
      const double error = relative_error(image_of(slices, rays.slices(count), slice), alone);
      CHECK(error <= (device().gpu() != nullptr ? 1e-5 : 0));
    }
  }
}

TEST_CASE("a small GPU takes fewer slices at a time, and says when it has no room" * needs_gpu_backend()) {
  const Rays rays = even_rays(40, 15);
  const Floats sinograms = noisy_discs(rays, 5);
  const Solving solving{Method::tv, 5};
  const auto small = open_device_under_test();
  small->gpu()->restrict_to({.memory_bytes = 1 << 18, .buffer_bytes = 1 << 14, .group_threads = 64});
  CHECK((solve(rays, sinograms, solving, *small) == solve(rays, sinograms, solving)));
  small->gpu()->restrict_to({.memory_bytes = 1 << 15, .buffer_bytes = 1 << 14, .group_threads = 64});
  CHECK_REFUSED(solve(rays, sinograms, solving, *small), "too little free memory");
}

}  // namespace
}  // namespace traygrid::fbp
