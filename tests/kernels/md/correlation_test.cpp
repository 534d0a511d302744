// `density --correlate` against its formula in double precision.
#include <random>

#include "kernels/formats/plot.hpp"
#include "tests/kernels/md/fields/results.hpp"
#include "tests/kernels/md/molecules.hpp"

namespace traygrid::md::fields {
namespace {

// A noisy map of a model's first frame. It has 16-bit integers, and its columns run along z and its rows
// along x.
struct NoisyMap {
  static constexpr GridSize size{30, 21, 26};
  static constexpr Vector voxel{0.75, 1.25, 1};
  static constexpr GridSize start{-8, 2, -5};
  static constexpr double sigma = 1.5;

  static Vector point(int index) {
    return {(start[0] + index / size[2] % size[0]) * voxel[0],
            (start[1] + index / size[2] / size[0] % size[1]) * voxel[1],
            (start[2] + index % size[2]) * voxel[2]};
  }

  static double density(const Positions& frame, int index) {
    double sum = 0;
    for (const Position& atom : frame) {
      const Vector gap = minus(to_vector(atom), point(index));
      sum += std::exp(-dot(gap, gap) / (2 * sigma * sigma));
    }
    return sum;
  }

  explicit NoisyMap(const Positions& model) : values(std::size_t{size[0]} * size[1] * size[2]) {
    std::mt19937 random(1);
    for (int i = 0; i < std::ssize(values); ++i)
      values[i] =
          static_cast<std::int16_t>(9000 + 500 * density(model, i) + static_cast<double>(random() % 300));
  }

  std::string bytes() const { return bytes_of(std::span(&header, 1)) + bytes_of(values); }

  double correlation(const Positions& frame, double threshold) const {
    std::vector<std::array<double, 2>> pairs;
    for (int i = 0; i < std::ssize(values); ++i) {
      if (const double own = density(frame, i); own >= threshold) pairs.push_back({own, 1.0 * values[i]});
    }
    std::array<double, 2> mean{};
    for (const auto& pair : pairs) {
      for (int i = 0; i < 2; ++i) mean[i] += pair[i] / static_cast<double>(pairs.size());
    }
    const auto covariance = [&](int i, int j) {
      double sum = 0;
      for (const auto& pair : pairs) sum += (pair[i] - mean[i]) * (pair[j] - mean[j]);
      return sum;
    };
    return covariance(0, 1) / std::sqrt(covariance(0, 0) * covariance(1, 1));
  }

  MrcHeader header{.size = {size[2], size[0], size[1]},
                   .mode = 1,
                   .start = {start[2], start[0], start[1]},
                   .sampling = {40, 40, 40},
                   .cell_angstroms = {30, 50, 40},
                   .cell_degrees = {90, 90, 90},
                   .axes = {3, 1, 2}};
  std::vector<std::int16_t> values;
};

// The helices stick out of the map, and slide along x.
std::vector<Positions> sliding_helices(std::initializer_list<float> steps) {
  std::vector<Positions> frames;
  for (const float step : steps) {
    for (auto& [x, y, z] : frames.emplace_back(two_helices(4))) std::tie(x, y) = std::pair(x + step, y + 14);
  }
  return frames;
}

std::vector<double> correlations_of(const AppResult& result) {
  std::istringstream table(result.outputs.at("correlation.csv"));
  std::string line;
  std::getline(table, line);
  CHECK(line == "frame,correlation");
  std::vector<double> values;
  while (std::getline(table, line)) values.push_back(std::stod(line.substr(line.find(',') + 1)));
  return values;
}

TEST_CASE("each frame is correlated where it lies, on the map's own grid") {
  const std::vector<Positions> frames = sliding_helices({1, 0, 3, 90});
  NoisyMap map(frames[1]);
  Params params{{"structure", "a.gro"s},
                {"trajectory", std::vector{"a.xyz"s}},
                {"correlate", "a.map"s},
                {"sigma", NoisyMap::sigma}};
  double threshold = 0;
  SUBCASE("which begins at NXSTART") {}
  SUBCASE("which begins at ORIGIN") {
    map.header.start = {};
    map.header.origin = to_position(NoisyMap::point(0));
  }
  SUBCASE("above a threshold") { params["threshold"] = threshold = 0.1; }
  MemoryFiles files;
  files["a.gro"] = gro_of(alpha_carbons(frames[0]), 0);
  files["a.xyz"] = xyz_of(frames);
  files["a.map"] = map.bytes();
  const AppResult result = run("density", params, files, eager_pool(2, 2));
  const std::vector<double> values = correlations_of(result);
  REQUIRE(values.size() == 4);
  for (int frame = 0; frame < 3; ++frame)
    CHECK(std::abs(values[frame] - map.correlation(frames[frame], threshold)) < 1e-5);
  CHECK(std::isnan(values[3]));
  CHECK_MENTIONS(result.warnings.back(), "1 of the 4 frames");
  CHECK(result.figures.at("best_frame") == 1);
  CHECK(result.figures.at("mean_correlation") == doctest::Approx((values[0] + values[1] + values[2]) / 3));
}

TEST_CASE("frames without a correlation leave the others' curve alone") {
  const Positions inside{{3, 14, 5}};
  std::vector<Positions> frames(2002, inside);
  for (std::size_t i = 1; i < frames.size(); i += 2) frames[i][0][0] = 90;
  MemoryFiles files;
  files["a.xyz"] = xyz_of(frames);
  files["a.map"] = NoisyMap(inside).bytes();
  const AppResult result = run("density", {{"structure", "a.xyz"s}, {"correlate", "a.map"s}}, files);
  const std::string& svg = result.outputs.at("correlation.svg");
  CHECK(std::ranges::count(svg.substr(svg.find("<polyline")), ',') == 1001);

  const auto drawn = [](double middle) { return plot_png({.values = {1, middle, 1}}); };
  CHECK(drawn(NAN) != drawn(0));
  CHECK(drawn(NAN) != drawn(1));
}

TEST_CASE("a map that is too wide for one strip correlates fully with its own model") {
  const Positions model = gas(1, 300, 200)[0];
  MemoryFiles files;
  files["a.xyz"] = xyz_of({model});
  const Params density{{"structure", "a.xyz"s}, {"origin", "0,0,90"s}, {"size", "200,200,14"s}};
  files["a.map"] = run("density", density, files).outputs.at("density.mrc");
  const AppResult result = run("density", {{"structure", "a.xyz"s}, {"correlate", "a.map"s}}, files);
  CHECK(result.figures.at("best_correlation") > 1 - 1e-5);
}

TEST_CASE("a ligand is correlated at its site, whichever side of the cell a frame has it on") {
  MemoryFiles files;
  files["a.gro"] = gro_of(bound_ligand(0), 0);
  files["a.map"] = run("density", {{"structure", "a.gro"s}}, files).outputs.at("density.mrc");
  files["a.gro"] = gro_of(bound_ligand(-50), 50) + gro_of(bound_ligand(0), 50) + gro_of(bound_ligand(50), 50);
  const AppResult result = run("density", {{"structure", "a.gro"s}, {"correlate", "a.map"s}}, files);
  CHECK(result.figures.at("mean_correlation") > 1 - 1e-5);
  CHECK(warns(result, "gathered around the solute"));
}

TEST_CASE("a molecule that the cell splits is made whole where the map has it, and has no images") {
  const std::vector<Positions> frames = sliding_helices({-5, -4});
  const NoisyMap map(frames[0]);
  MemoryFiles files;
  files["a.gro"] = gro_of(alpha_carbons(frames[0]), 0);
  files["a.dcd"] = DcdWriter::write(wrapped(frames), {.cell = slanted_cell_numbers});
  files["a.map"] = map.bytes();
  Params params{{"structure", "a.gro"s},
                {"trajectory", std::vector{"a.dcd"s}},
                {"correlate", "a.map"s},
                {"sigma", NoisyMap::sigma}};
  const auto second = [&] { return correlations_of(run("density", params, files))[1]; };
  const Positions stored = wrapped(frames)[0];
  REQUIRE(std::ranges::count_if(stored, [](const Position& atom) { return atom[0] > 30; }) >
          std::ssize(stored) / 2);
  CHECK(std::abs(second() - map.correlation(frames[1], 0)) < 1e-5);
  params["fit"] = "all"s;
  CHECK(std::abs(second() - map.correlation(frames[0], 0)) < 1e-5);
}

TEST_CASE("a map that cannot be correlated is refused, with the cause") {
  MemoryFiles files;
  const std::vector<Positions> frames = sliding_helices({0});
  files["a.xyz"] = xyz_of(frames);
  NoisyMap map(frames[0]);
  const auto refused = [&](Params params = {}) {
    files["a.map"] = map.bytes();
    params.insert({{"structure", "a.xyz"s}, {"correlate", "a.map"s}});
    return refusal("density", params, files);
  };
  CHECK_MENTIONS(refused({{"spacing", 2.0}}), "leave out --spacing");
  CHECK_MENTIONS(refused({{"size", "9"s}}), "leave out --size");
  map.header.origin = {200, 0, 0};
  CHECK_MENTIONS(refused(), "the atoms lie outside a.map");
  CHECK_MENTIONS(refused({{"origin", "0,0,0"s}}), "accepted");
  std::ranges::fill(map.values, 7);
  CHECK_MENTIONS(refused(), "a.map is flat");
  map.header.cell_angstroms = {};
  CHECK_MENTIONS(refused(), "give that as --spacing");
  map.header.cell_degrees[2] = 120;
  CHECK_MENTIONS(refused(), "rectangular");
  CHECK_MENTIONS(refusal("density", {{"structure", "a.xyz"s}, {"threshold", 1.0}}, files), "add --correlate");
}

}  // namespace
}  // namespace traygrid::md::fields
