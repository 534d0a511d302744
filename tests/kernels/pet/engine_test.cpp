// A device's operations against the oracle and against mathematics.
#include <doctest/doctest.h>

#include <numbers>
#include <random>

#include "kernels/apps/pet/batcher.hpp"
#include "kernels/apps/pet/reconstruction.hpp"
#include "kernels/devices/gpu/gpu.hpp"
#include "tests/common/base/refusal.hpp"
#include "tests/kernels/devices/device_under_test.hpp"
#include "tests/kernels/memory_files.hpp"
#include "tests/kernels/pet/oracle.hpp"

namespace traygrid::pet {
namespace {

using oracle::relative_error;
using oracle::Values;
using oracle::widened;

constexpr std::array grids{Grid{{21, 18, 13}, {1, 1.25F, 2}}, Grid{{40, 7, 1}, {0.5F, 3, 9}}};

// Lines of every direction, of which some miss the grid and some end within it.
struct Scene {
  explicit Scene(const Grid& grid) : grid(grid), engine(make_engine(grid, *device)), image(grid.voxels()) {
    std::uniform_real_distribution<float> lot(-20, 20);
    const auto point = [&] { return Vector{lot(random), lot(random), lot(random)}; };
    for (int i = 0; i < 300; ++i) lines.push_back({point(), point()});
    lines.insert(lines.end(), {{{-30, 0, 0}, {30, 0, 0}}, {{0, 1, 30}, {0, 1, -30}}, {{1, 1, 1}, {1, 1, 1}}});
    for (float& voxel : image) voxel = 21 + lot(random);
    for (std::size_t i = 0; i < lines.size(); ++i) weights.push_back(21 + lot(random));
    engine->write(Volume::image, image);
  }

  void add_flights(float sigma_mm) {
    std::uniform_real_distribution<float> lot(-25, 25);
    for (std::size_t i = 0; i < lines.size(); ++i) peaks.push_back({lot(random), sigma_mm});
  }

  std::optional<Ray> trace_line(std::size_t i) const {
    return peaks.empty() ? trace(lines[i], grid) : trace(lines[i], grid, peaks[i]);
  }

  std::unique_ptr<Batch> hold(std::span<const Ray> rays) const {
    return engine->hold(rays, peaks.empty() ? 0 : 1 / peaks[0].sigma_mm);
  }

  Values project(Volume volume) const {
    Values integrals;
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const auto ray = trace_line(i);
      const Fit fit = ray ? engine->project(volume, *hold({&*ray, 1})) : Fit{};
      integrals.push_back(fit.rays * std::exp(fit.log_integrals));
    }
    return integrals;
  }

  Values back_project() const {
    std::vector<Ray> rays;
    for (std::size_t i = 0; i < lines.size(); ++i) {
      if (const auto ray = trace_line(i)) rays.emplace_back(*ray).weight = static_cast<float>(weights[i]);
    }
    engine->clear(Volume::sums);
    engine->back_project(*hold(rays), Volume::sums);
    return widened(engine->read(Volume::sums));
  }

  Grid grid;
  std::unique_ptr<Device> device = open_device_under_test();
  std::unique_ptr<Engine> engine;
  std::mt19937 random{7};
  std::vector<Line> lines;
  std::vector<Peak> peaks;
  Image image;
  Values weights;
};

TEST_CASE("the oracle integrates a Gaussian along any line") {
  const Grid grid{{41, 41, 21}, {1, 1, 2}};
  constexpr double sigma = 4;
  Values point(grid.voxels());
  point[grid.voxels() / 2] = 1;
  const Values gaussian = oracle::blur(grid, point, sigma * std::sqrt(8 * std::numbers::ln2));
  for (const Line& line :
       {Line{{-40, 3, 0}, {40, 3, 0}}, Line{{-30, -25, 9}, {30, 20, -7}}, Line{{4, 9, 50}, {0, -9, -50}}}) {
    const double miss = length(cross(line.from, line.to)) / length(line.to - line.from);
    const double expected =
        2 * std::exp(-miss * miss / (2 * sigma * sigma)) / (2 * std::numbers::pi * sigma * sigma);
    CHECK(oracle::project(grid, {&line, 1}, gaussian)[0] / expected == doctest::Approx(1).epsilon(0.015));
  }
}

TEST_CASE("projection, back-projection and blur are the oracle's") {
  for (const Grid& grid : grids) {
    const Scene scene(grid);
    const Values image = widened(scene.image);
    CHECK(relative_error(scene.project(Volume::image), oracle::project(grid, scene.lines, image)) < 2e-6);
    CHECK(relative_error(scene.back_project(), oracle::back_project(grid, scene.lines, scene.weights)) <
          1e-5);
    for (const float fwhm_mm : {0.0F, 3.0F, 30.0F}) {
      Blur(grid, fwhm_mm).apply(*scene.engine, Volume::image, Volume::blurred);
      CHECK(relative_error(widened(scene.engine->read(Volume::blurred)), oracle::blur(grid, image, fwhm_mm)) <
            2e-6);
    }
  }
}

// A ray keeps its peak's place to a 64th of a standard deviation.
TEST_CASE("projection and back-projection with times of flight are the oracle's") {
  for (const float sigma_mm : {2.0F, 15.0F}) {
    Scene scene(grids[0]);
    scene.add_flights(sigma_mm);
    const Values integrals = scene.project(Volume::image);
    CHECK(relative_error(integrals,
                         oracle::project(scene.grid, scene.lines, widened(scene.image), scene.peaks)) < 8e-3);
    CHECK(relative_error(scene.back_project(),
                         oracle::back_project(scene.grid, scene.lines, scene.weights, scene.peaks)) < 8e-3);

    std::vector<Ray> rays;
    double log_integrals = 0;
    for (std::size_t i = 0; i < integrals.size(); ++i) {
      if (integrals[i] == 0) continue;
      rays.push_back(*scene.trace_line(i));
      log_integrals += std::log(integrals[i]);
    }
    CHECK(scene.engine->project(Volume::image, *scene.hold(rays)).log_integrals ==
          doctest::Approx(log_integrals).epsilon(1e-5));
  }
}

TEST_CASE("projection adds a ray's background to its integral") {
  const Scene scene(grids[0]);
  const Line line{{-30, 1, 0}, {30, 0, 2}};
  const double integral = oracle::project(scene.grid, {&line, 1}, widened(scene.image))[0];
  for (const double background : {0.0, 0.3, 700.0, 4e9}) {
    std::vector rays(20, *trace(line, scene.grid));
    rays[2].set_background(background);
    const Fit fit = scene.engine->project(Volume::image, *scene.hold(rays));
    CHECK(std::abs(fit.log_integrals - 19 * std::log(integral) - std::log(integral + background)) < 1e-3);
  }
}

TEST_CASE("back-projection is the adjoint of projection, blur included") {
  Scene scene(grids[0]);
  SUBCASE("without times of flight") {}
  SUBCASE("with times of flight") { scene.add_flights(4); }
  const Blur blur(scene.grid, 3);
  blur.apply(*scene.engine, Volume::image, Volume::blurred);
  const double forward = oracle::inner_product(scene.project(Volume::blurred), scene.weights);
  scene.back_project();
  blur.apply(*scene.engine, Volume::sums, Volume::blurred);
  const double backward =
      oracle::inner_product(widened(scene.image), widened(scene.engine->read(Volume::blurred)));
  CHECK(forward == doctest::Approx(backward).epsilon(2e-6));
}

TEST_CASE("events count alike in several batches, whether they stay on the device or not") {
  const oracle::Cylinder scanner;
  const auto few = scanner.record({{}, 4}, 2000);
  const std::size_t copies = batch_rays / few.size() + 2;
  MemoryFiles files;
  files["scanner.lut"] = scanner.look_up_table();
  const std::string records = oracle::Cylinder::lm_dat(few);
  for (std::size_t copy = 0; copy < copies; ++copy) files["scan.lmDat"] += records;
  const std::vector<Crystal> crystals = read_crystals(files, "scanner.lut");
  const Setup setup{{{2, 2, 2}, {10, 10, 10}}, {EventLayout::Format::yrt, 0, 12, copies * few.size()}};

  const auto device = open_device_under_test();
  if (Gpu* gpu = device->gpu()) gpu->restrict_to({24 << 20, 24 << 20, 128});
  const auto engine = make_engine(setup.grid, *device);
  CHECK((engine->room_rays() < batch_rays) == (device->gpu() != nullptr));
  const Response response(setup, crystals);
  Reconstruction reconstruction(*engine, response, {files, "scan.lmDat", crystals}, device->threads());
  reconstruction.set_image(Image(8, 1));
  const oracle::Model model{setup.grid, 0, Values(8, 1.0 / static_cast<double>(copies))};
  const Tally first = reconstruction.expect({{0, setup.events.records}}, 0);
  CHECK(first.fit.rays == setup.events.records);
  CHECK(relative_error(widened(reconstruction.counts()), model.osem({scanner.lines(few)}, 1)) < 1e-3);
  CHECK(reconstruction.measure({{0, setup.events.records}}).fit.log_integrals == first.fit.log_integrals);
}

TEST_CASE("events count alike as records and as text, however many threads read them") {
  const oracle::Cylinder scanner;
  const auto events = scanner.record({{}, 4}, 5 * Batcher::run_rays);
  MemoryFiles files;
  files["scanner.lut"] = scanner.look_up_table();
  files["scan.lmDat"] = oracle::Cylinder::lm_dat(events);
  for (const Line& line : scanner.lines(events)) {
    const auto [from, to] = line;
    files["scan.txt"] += fmt::format("{} {} {} {} {} {}\n", from[0], from[1], from[2], to[0], to[1], to[2]);
  }
  const std::vector<Crystal> crystals = read_crystals(files, "scanner.lut");
  const auto device = open_device_under_test();
  const auto fit_of_subset = [&](const std::string& name, int threads) {
    const EventFile file{files, name, crystals};
    std::vector<std::string> warnings;
    Setup setup{{{2, 2, 2}, {10, 10, 10}}, survey_events(file, warnings)};
    setup.subsets = 2;
    const auto engine = make_engine(setup.grid, *device);
    const Response response(setup, crystals);
    Reconstruction reconstruction(*engine, response, file, threads);
    reconstruction.set_image(Image(8, 1));
    return reconstruction.expect({{0, events.size()}}, 1).fit;
  };
  const Fit alone = fit_of_subset("scan.lmDat", 1);
  CHECK(alone.rays == doctest::Approx(static_cast<double>(events.size()) / 2).epsilon(1e-3));
  for (const Fit& fit : {fit_of_subset("scan.lmDat", 2), fit_of_subset("scan.txt", 2)}) {
    CHECK(fit.rays == alone.rays);
    CHECK(fit.log_integrals == alone.log_integrals);
  }
}

TEST_CASE("the largest image fits a card of 4 GB, and one that does not fit says so" * needs_gpu_backend()) {
  const auto device = open_device_under_test();
  Gpu* gpu = device->gpu();
  const Grid largest{{512, 512, 256}, {1, 1, 1}};
  CHECK(gpu_bytes(largest) + most_kept_rays * sizeof(Ray) < std::size_t{3} << 30);

  gpu->restrict_to({256 << 20, 256 << 20, 128});
  CHECK_REFUSED(make_engine(largest, *device), "use fewer voxels");
}

}  // namespace
}  // namespace traygrid::pet
