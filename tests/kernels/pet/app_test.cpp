// Whole jobs, on decays that the oracle's scanner records.
#include <doctest/doctest.h>

#include <cstring>
#include <sstream>

#include "kernels/apps/pet/costs.hpp"
#include "kernels/apps/pet/stages.hpp"
#include "kernels/host/local_files.hpp"
#include "kernels/kit/deal.hpp"
#include "kernels/kit/files.hpp"
#include "tests/common/base/refusal.hpp"
#include "tests/kernels/devices/device_under_test.hpp"
#include "tests/kernels/pet/oracle.hpp"
#include "tests/kernels/reference_data.hpp"
#include "tests/kernels/run_app.hpp"

namespace traygrid::pet {
namespace {

using namespace std::string_literals;
using oracle::relative_error;
using oracle::Values;

Values voxels_of(const AppResult& result, const std::string& name = "image.nii") {
  constexpr std::size_t header_bytes = 352;
  const std::string bytes = result.outputs.at(name).substr(header_bytes);
  Image image(bytes.size() / sizeof(float));
  std::memcpy(image.data(), bytes.data(), bytes.size());
  return oracle::widened(image);
}

Values likelihoods_of(const AppResult& result) {
  std::istringstream table(result.outputs.at("likelihood.csv"));
  Values values;
  std::string line;
  for (std::getline(table, line); std::getline(table, line);)
    values.push_back(std::stod(line.substr(line.find(',') + 1)));
  return values;
}

Vector centre_of(const Grid& grid, std::size_t voxel) {
  const auto row = static_cast<int>(voxel / grid.size[0]);
  return {grid.centre_mm(0, static_cast<int>(voxel % grid.size[0])), grid.centre_mm(1, row % grid.size[1]),
          grid.centre_mm(2, row / grid.size[1])};
}

double sum_near(const Grid& grid, const Values& image, const Vector& centre, float radius_mm) {
  double sum = 0;
  for (std::size_t voxel = 0; voxel < image.size(); ++voxel)
    sum += length(centre_of(grid, voxel) - centre) < radius_mm ? image[voxel] : 0;
  return sum;
}

struct Scan {
  static constexpr Vector middle{-8, 2, 0};
  static constexpr Vector aside{12, -6, 12};

  Scan() { std::ranges::copy(scanner.record({aside, 2}, 8000, 2), std::back_inserter(pairs)); }

  AppResult run(Params params, const Pool& pool = {}) {
    MemoryFiles files;
    files["scan.safir"] = scanner.safir(pairs);
    files["map.txt"] = scanner.map();
    params.insert({{"events", "scan.safir"s},
                   {"crystals", "map.txt"s},
                   {"size", fmt::format("{},{},{}", grid.size[0], grid.size[1], grid.size[2])},
                   {"voxel", grid.voxel_mm[0]},
                   {"iterations", 4.0}});
    return run_app("mlem", params, files, *device, pool);
  }

  oracle::Model model_of(const AppResult& result) const {
    return {grid, result.figures.at("blur_mm"), voxels_of(result, "sensitivity.nii")};
  }

  std::unique_ptr<Device> device = open_device_under_test();
  oracle::Cylinder scanner;
  Grid grid{{17, 15, 14}, {3, 3, 3}};
  std::vector<oracle::Cylinder::Pair> pairs = scanner.record({middle, 5}, 4000);
};

TEST_CASE_FIXTURE(Scan, "MLEM and OSEM give the oracle's image and likelihood, in one pack or in shards") {
  const std::vector<Line> lines = scanner.lines(pairs);
  for (const auto& [subsets, shards] : {std::pair(1, 1), {1, 3}, {3, 1}, {3, 2}}) {
    CAPTURE(subsets);
    CAPTURE(shards);
    const AppResult result = run({{"subsets", 1.0 * subsets}, {"shards", 1.0 * shards}, {"pairs", 4e4}});
    CHECK(result.packs.size() == (shards == 1 ? 2 : 2 + 2 * 4 * subsets));
    std::vector<std::vector<Line>> dealt(subsets);
    for (std::size_t i = 0; i < lines.size() * subsets; ++i) {
      const auto subset = static_cast<int>(i % subsets);
      if (Subset{subset, subsets}.has(i / subsets)) dealt[subset].push_back(lines[i / subsets]);
    }
    const oracle::Model model = model_of(result);
    const Values image = voxels_of(result);
    CHECK(relative_error(image, model.osem(dealt, 4)) < 1e-5);
    CHECK(result.figures.at("log_likelihood") ==
          doctest::Approx(model.log_likelihood(lines, image)).epsilon(1e-6));
    CHECK(oracle::inner_product(image, model.sensitivity) == doctest::Approx(pairs.size()).epsilon(1e-5));
  }
}

TEST_CASE_FIXTURE(Scan, "the likelihood never falls, and the image counts each source's decays") {
  const AppResult result = run({{"iterations", 25.0}});
  const Values likelihoods = likelihoods_of(result);
  CHECK(likelihoods.size() == 25);
  CHECK(std::ranges::is_sorted(likelihoods));
  CHECK(result.figures.at("counts") == doctest::Approx(pairs.size()).epsilon(1e-5));
  CHECK(result.warnings.empty());
  CHECK(sum_near(grid, voxels_of(result), middle, 11) == doctest::Approx(4000).epsilon(0.04));
  CHECK(sum_near(grid, voxels_of(result), aside, 9) == doctest::Approx(8000).epsilon(0.04));
}

TEST_CASE_FIXTURE(Scan, "the sensitivity on the axis is the solid angle, from all pairs or a sample") {
  grid = {{5, 5, 9}, {4, 4, 4}};
  const auto cosine = [&](double reach_mm) { return reach_mm / std::hypot(reach_mm, scanner.radius_mm); };
  for (const double pair_count : {1e6, 8e4}) {
    const Values sensitivity = voxels_of(run({{"pairs", pair_count}}), "sensitivity.nii");
    CHECK(sensitivity[2 * 25 + 12] / cosine(24 - 8) == doctest::Approx(1).epsilon(0.03));
    CHECK(sensitivity[5 * 25 + 12] / cosine(24 - 4) == doctest::Approx(1).epsilon(0.03));
  }
  const AppResult limited = run({{"max-axial", 12.0}});
  CHECK(voxels_of(limited, "sensitivity.nii")[4 * 25 + 12] / cosine(7) == doctest::Approx(1).epsilon(0.03));
  CHECK(limited.warnings.back().find("--max-axial") != std::string::npos);
}

TEST_CASE_FIXTURE(Scan, "a grid wider than the scanner has no hot voxels, in spite of random events") {
  grid = {{30, 30, 26}, {3, 3, 3}};
  for (std::uint32_t i = 0; i < 600; ++i) pairs.push_back({i * 37 % 576, i * i % 571});
  for (const double blur_mm : {0.0, 3.0}) {
    const Values image = voxels_of(run({{"iterations", 15.0}, {"blur", blur_mm}}));
    double brightest_rim = 0;
    double outside = 0;
    for (std::size_t voxel = 0; voxel < image.size(); ++voxel) {
      const auto [x, y, z] = centre_of(grid, voxel);
      if (std::hypot(x, y) > 22 || std::abs(z) > 18) brightest_rim = std::max(brightest_rim, image[voxel]);
      if (std::hypot(x, y) > 30 || std::abs(z) > 26) outside += image[voxel];
    }
    CHECK(std::ranges::all_of(image, [](double value) { return value >= 0 && std::isfinite(value); }));
    CHECK(outside == 0);
    CHECK(brightest_rim < 0.05 * std::ranges::max(image));
  }
}

TEST_CASE_FIXTURE(Scan, "what cannot give an image is refused") {
  CHECK_REFUSED(run({{"size", "10,10"s}}), "--size must be one number, or three");
  CHECK_REFUSED(run({{"size", "10,10,2.5"s}}), "whole numbers");
  for (const char* cube : {"1000", "1000 1000 1000", "(1000, 1000, 1000)", "1000×1000X1000"})
    CHECK_REFUSED(run({{"size", std::string(cube)}}), "gives 1000000000 voxels, but the most is 67108864");
  CHECK_REFUSED(run({{"voxel", 0.0}}), "--voxel");
  CHECK_REFUSED(run({{"iterations", 0.0}}), "--iterations must be from 1");
  CHECK_REFUSED(run({{"subsets", 200.0}}), "use fewer");
  CHECK_REFUSED(run({{"size", "2"s}, {"voxel", 500.0}}), "sees no voxel");
  pairs = {{0, 1}, {5, 5}};
  CHECK_REFUSED(run({{"size", "3"s}}), "none of the 2 prompt events");
}

TEST_CASE("events are cut into shards only where a step outweighs its round") {
  const auto shards = [](std::uint64_t events, int subsets, const Pool& pool) {
    const Setup setup{.grid = {{160, 160, 64}}, .events = {.records = events}, .subsets = subsets};
    return tg::deal(static_cast<std::int64_t>(events), cost_of_step(setup, events), pool).size();
  };
  CHECK(shards(36'000, 1, {3, 3}) == 1);
  CHECK(shards(2'300'000, 1, {3, 3}) == 3);
  CHECK(shards(2'300'000, 8, {3, 3}) == 1);
  CHECK(shards(2'300'000, 1, {2, 32, 2}) == 1);
  CHECK(shards(500'000'000, 1, {2, 32, 2}) >= 2);
  CHECK(shards(100'000'000, 1, {1, 8}) == 1);
}

TEST_CASE("replicas agree in spite of rounding, but not of a wrong voxel or likelihood") {
  const auto agree = [](const std::string& name, const auto& one, const auto& other) {
    return replicas_agree("mlem", name, bytes_of(std::array{one}), bytes_of(std::array{other}));
  };
  CHECK(agree("pet.Expect-0-2-1.f32", Vector{1, 2, 3}, Vector{1, 2, 3.0001F}));
  CHECK(!agree("pet.Expect-0-2-1.f32", Vector{1, 2, 3}, Vector{1, 2, 3.1F}));
  const Tally tally{1e5, 10, {9e4, 3e5}};
  CHECK(agree("pet.Expect-1-2-0.f64", tally, Tally{1e5, 10, {9e4 - 1, 3e5 + 20}}));
  CHECK(!agree("pet.Expect-1-2-0.f64", tally, Tally{1e5, 10, {9e4, 3.1e5}}));
  CHECK(!agree("pet.Expect-1-2-0.f64", tally, Tally{1e5, 11, {9e4, 3e5}}));
}

TEST_CASE("the real point source is found within a voxel" * needs_reference_data()) {
  const Grid grid{{31, 25, 21}, {1, 1, 1}};
  const Params params{{"events", reference_folder + "pet/point_5.clm.safir"},
                      {"crystals", reference_folder + "pet/crystal_map_front.txt"},
                      {"size", "31,25,21"s},
                      {"voxel", 1.0},
                      {"iterations", 5.0},
                      {"pairs", 2e6}};
  const AppResult result = run_app("mlem", params, LocalFiles(), *open_device_under_test());
  CHECK(result.figures.at("prompts") == 35'887 - 43);
  CHECK(result.figures.at("delayed") == 43);
  const Values image = voxels_of(result);
  const Vector peak = centre_of(grid, std::ranges::max_element(image) - image.begin());
  CHECK(length(peak - Vector{4.6F, 0, 0}) < 1);
}

}  // namespace
}  // namespace traygrid::pet
