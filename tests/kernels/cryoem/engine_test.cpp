// Holds each compute path against mathematics.
#include <doctest/doctest.h>

#include <algorithm>
#include <numbers>
#include <numeric>
#include <random>

#include "kernels/apps/cryoem/engine/gpu_budget.hpp"
#include "kernels/apps/cryoem/engine/transforms.hpp"
#include "kernels/apps/cryoem/maps/spectrum.hpp"
#include "kernels/apps/cryoem/maps/sums.hpp"
#include "kernels/apps/cryoem/search/climber.hpp"
#include "kernels/apps/cryoem/search/matcher.hpp"
#include "tests/kernels/cryoem/oracle.hpp"
#include "tests/kernels/devices/device_under_test.hpp"

namespace traygrid::cryoem {
namespace {

struct Fixture {
  std::unique_ptr<Device> device = open_device_under_test();
  std::unique_ptr<Engine> owner = make_engine(*device, 32);
  Engine& engine = *owner;

  Spectra spectra_of(const std::vector<float>& images, int box) {
    Spectra spectra{Lattice::plain(box, box / 2, false)};
    Transforms(engine).forward(*upload(engine, images), static_cast<int>(images.size()) / box / box, spectra);
    return spectra;
  }
};

std::vector<float> noise(std::size_t count) {
  std::mt19937 random(count);
  std::normal_distribution<float> normal;
  std::vector<float> values(count);
  for (float& value : values) value = normal(random);
  return values;
}

double inner_product(const std::vector<float>& one, const std::vector<float>& other) {
  return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
}

TEST_CASE_FIXTURE(Fixture, "an image's spectrum is its Fourier sum about the centre, for any box") {
  for (const int box : {16, 19, 34}) {
    const std::vector<float> image = noise(Box{box}.pixels());
    const int reach = box / 2;
    std::vector<float> expected;
    for (int ky = -reach; ky <= reach; ++ky) {
      for (int kx = 0; kx <= reach; ++kx) {
        std::complex<double> sum;
        for (int i = 0; i < box * box; ++i) {
          const int turns = kx * (i % box - reach) + ky * (i / box - reach);
          sum += std::polar(1.0, -2 * std::numbers::pi * turns / box) * double{image[i]};
        }
        expected.insert(expected.end(), {static_cast<float>(sum.real()), static_cast<float>(sum.imag())});
      }
    }
    CHECK(oracle::relative_error(download(*spectra_of(image, box).array, expected.size()), expected) < 1e-5);
  }
}

TEST_CASE_FIXTURE(Fixture,
                  "a transform that allows for interpolation leaves a plain one of the same size as it is") {
  constexpr int box = 16;
  const Map map = oracle::Balls(box).map();
  Spectra tight{Lattice::tight(box, box / 2, 0)};
  Transforms(engine).forward(*upload(engine, map), 1, tight);
  const auto filtered = [&](Engine& on) { return Spectrum::of_map(on, map, box).pixels(on); };
  CHECK(oracle::relative_error(filtered(engine), filtered(*make_cpu_engine(1))) < 1e-5);
}

TEST_CASE_FIXTURE(Fixture, "a product of matrices is right at the edges of its tiles") {
  const Multiplication shape{2, 37, 288, 203, {8, 40, 8120}, {32, 320, 64960}, {64, 288, 10656}};
  const std::vector<float> left = noise(16248);
  const std::vector<float> right = noise(129952);
  std::vector<float> expected(64);
  for (int batch = 0; batch < shape.batches; ++batch) {
    for (int cell = 0; cell < shape.rows * shape.columns; ++cell) {
      double sum = 0;
      for (int step = 0; step < shape.depth; ++step) {
        sum += double{left[8 + batch * 8120 + step * 40 + cell / shape.columns]} *
               right[32 + batch * 64960 + step * 320 + cell % shape.columns];
      }
      expected.push_back(static_cast<float>(sum));
    }
  }
  const auto product = engine.allocate(expected.size());
  engine.multiply(shape, *upload(engine, left), *upload(engine, right), *product);
  CHECK(oracle::relative_error(download(*product, expected.size()), expected) < 1e-5);
}

TEST_CASE_FIXTURE(Fixture, "projections have the place, hand and scale of line integrals") {
  for (const int box : {32, 33}) {
    const oracle::Balls balls(box);
    const std::vector<Particle> particles = oracle::scatter(5, 3);
    const Spectra model = model_of_map(engine, balls.map(), box, box / 2);
    CHECK(oracle::relative_error(project_images(engine, model, particles), balls.images(particles)) < 0.02);
  }
}

TEST_CASE_FIXTURE(Fixture, "back-projection is the adjoint of projection, CTF and shifts included") {
  const Box box{20, 3};
  std::vector<Particle> particles = oracle::scatter(7, 3);
  for (Particle& particle : particles)
    particle.ctf = Ctf::of({300, 2.7, 0.1, 9000, 7000, 30}, box.angstroms());
  const Map map = noise(box.voxels());
  const std::vector<float> images = noise(particles.size() * box.pixels());
  const Spectra model = model_of_map(engine, map, box.size, box.nyquist());

  Spectra sums = allocate_sums(engine, model.lattice);
  const Points points = disc_points(box.nyquist(), Shells(box.size, 2 / static_cast<float>(box.pixels())));
  const Shots shots = shots_of(particles, model.lattice, {{}});
  engine.back_project(nullptr, spectra_of(images, box.size), shots, points, sums);
  const auto voxels = engine.allocate(box.voxels());
  Transforms(engine).backward(sums, sum_floats, 1, *voxels);

  const std::vector<float> projections = project_images(engine, model, particles);
  CHECK(inner_product(download(*voxels, box.voxels()), map) ==
        doctest::Approx(inner_product(projections, images)).epsilon(1e-4));

  const Spectra own = spectra_of(projections, box.size);
  const double power = engine.back_project(nullptr, own, shots, points, sums);
  CHECK(power == doctest::Approx(inner_product(projections, projections)).epsilon(1e-4));
  CHECK(engine.back_project(&model, own, shots, points, sums) < 1e-8 * power);
}

TEST_CASE_FIXTURE(Fixture, "direct inversion returns the map, at its scale") {
  for (const int box : {32, 33}) {
    const oracle::Balls balls(box);
    const std::vector<Particle> particles = oracle::scatter(150, 2);
    Spectra sums = allocate_sums(engine, Lattice::padded(box, box / 2, true));
    engine.back_project(nullptr, spectra_of(balls.images(particles), box),
                        shots_of(particles, sums.lattice, {{}}), disc_points(box / 2, Shells(box, 1)), sums);
    CHECK(oracle::relative_error(Sums(sums).solve(engine), balls.map()) < 0.05);
  }
}

TEST_CASE_FIXTURE(Fixture,
                  "the exhaustive search finds each pose to its grid, and climbing to a fraction of it") {
  constexpr int box = 32;
  const oracle::Balls balls(box);
  const std::vector<Particle> truth = oracle::scatter(9, 3);
  const std::vector<float> images = balls.images(truth);
  const Spectra model = model_of_map(engine, balls.map(), box, box / 2);
  Shells weights(box);
  std::iota(weights.begin(), weights.end(), 0.0F);

  std::vector<Particle> found(truth.size());
  const SearchGrid grid = SearchGrid::of(box, 10, 3);
  Matcher matcher(engine, grid, model, poses_of(spread_views(10, {{}})), {weights}, Precision::fast);
  const std::vector<Pose> starts = matcher.match(found, *upload(engine, images), 2);
  climb_to_best(engine, Climber(engine, model, {weights}, box / 2), spectra_of(images, box), found, starts,
                grid.rings);

  const auto check_near = [](const Pose& pose, const Pose& right, double degrees, double pixels) {
    CHECK(degrees_between(pose.rotation, right.rotation, {{}}) < degrees);
    CHECK(std::hypot(pose.origin_x - right.origin_x, pose.origin_y - right.origin_y) < pixels);
  };
  for (std::size_t i = 0; i < truth.size(); ++i) {
    CHECK(starts[2 * i].score >= starts[2 * i + 1].score);
    check_near(starts[2 * i], truth[i].pose, 12, 1);
    check_near(found[i].pose, truth[i].pose, 1, 0.1);
    CHECK(found[i].pose.score > 0.99);
  }
}

TEST_CASE("the smallest search finds the poses that one core finds") {
  constexpr int box = 16;
  const oracle::Balls balls(box);
  const std::vector<float> images = balls.images(oracle::scatter(2, 1));
  const auto search = [&](Fixture on) {
    const Spectra model = model_of_map(on.engine, balls.map(), box, 4);
    const Shells weights(box, 1);
    std::vector<Particle> found(2);
    const SearchGrid grid = SearchGrid::of(box, 45, 1);
    Matcher matcher(on.engine, grid, model, poses_of(spread_views(60, {{}})), {weights}, Precision::full);
    const std::vector<Pose> starts = matcher.match(found, *upload(on.engine, images), 1);
    climb_to_best(on.engine, Climber(on.engine, model, {weights}, 3), on.spectra_of(images, box), found,
                  starts, grid.rings);
    return std::vector{starts[0].score, starts[1].score, found[0].pose.score, found[1].pose.score};
  };
  CHECK(oracle::relative_error(search({}), search({open_device(Backend::serial, 0, 1)})) < 1e-2);
}

bool has_tensor_cores() {
  return make_tensor_correlator(Fixture().engine, SearchGrid::of(32, 10, 5), 32) != nullptr;
}

TEST_CASE_FIXTURE(Fixture, "half precision finds the same peaks in noise, at any scale and on any grid" *
                               needs("tensor cores",
                                     path_under_test().backend == Backend::cuda && has_tensor_cores())) {
  constexpr int references = 11;
  constexpr int images = 7;
  for (const auto& [box, degrees] : {std::pair{32, 10.0}, {32, 45.0}, {130, 2.0}, {256, 1.0}, {258, 0.94}}) {
    const SearchGrid grid = SearchGrid::of(box, degrees, 5);
    REQUIRE(make_tensor_correlator(engine, grid, box));
    std::vector<float> pixels = noise(Box{box}.pixels() * (references + images));
    for (std::size_t i = 0; i < pixels.size(); ++i)
      pixels[i] *= i / Box{box}.pixels() % 2 == 0 ? 1e-5F : 1e5F;
    const Spectra model = model_of_images(engine, *upload(engine, pixels), references, box, box / 2);
    const auto particles = upload(engine, std::span(pixels).last(Box{box}.pixels() * images));
    const auto search = [&, box = box](Precision precision) {
      std::vector<Pose> poses = Matcher(engine, grid, model, poses_of(std::vector<Rotation>(references)),
                                        {Shells(box, 1)}, precision)
                                    .match(std::vector<Particle>(images), *particles, references);
      for (auto own = poses.begin(); own != poses.end(); own += references)
        std::ranges::sort(own, own + references, {}, &Pose::reference);
      return poses;
    };
    const std::vector<Pose> fast = search(Precision::fast);
    const std::vector<Pose> full = search(Precision::full);
    int moved = 0;  // Of two peaks of nearly the same height, either may win.
    for (std::size_t i = 0; i < full.size(); ++i) {
      CHECK(fast[i].score / full[i].score == doctest::Approx(1).scale(0).epsilon(1e-3));
      if (fast[i].rotation.rows != full[i].rotation.rows || fast[i].origin_x != full[i].origin_x ||
          fast[i].origin_y != full[i].origin_y)
        ++moved;
    }
    CHECK(moved <= 1);
  }
}

TEST_CASE("a 4 GB card holds the volumes of a box of 256, and the model and a slab up to 640") {
  constexpr std::size_t free_bytes = 3'500'000'000;
  const GpuLimits card{free_bytes, free_bytes};
  CHECK(GpuBudget(card, 256).holds_volumes);
  for (const int box : {512, 640}) {
    const GpuBudget budget(card, box);
    const std::size_t model = Lattice::padded(box, box / 2, true).points(1) * spectrum_floats;
    CHECK_FALSE(budget.holds_volumes);
    CHECK((model + budget.sizes.slab_floats) * sizeof(float) <= free_bytes / 3 * 2);
  }
}

}  // namespace
}  // namespace traygrid::cryoem
