// Scans that a plain reconstruction would get wrong, each held to the true number of decays.
#include <doctest/doctest.h>

#include <cstring>
#include <numbers>
#include <random>

#include "kernels/apps/pet/survey/survey.hpp"
#include "kernels/formats/nifti.hpp"
#include "tests/common/base/refusal.hpp"
#include "tests/kernels/devices/device_under_test.hpp"
#include "tests/kernels/pet/oracle.hpp"
#include "tests/kernels/run_app.hpp"

namespace traygrid::pet {
namespace {

using namespace std::string_literals;

constexpr std::size_t header_bytes = 352;
constexpr std::size_t affine_offset = 280;

template <typename Value>
std::string bytes_of(const std::vector<Value>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)};
}

bool mentions(const std::vector<std::string>& warnings, std::string_view words) {
  return std::ranges::any_of(warnings,
                             [&](const std::string& text) { return text.find(words) != std::string::npos; });
}

// A ball of even activity in the middle of the oracle's scanner.
struct Phantom {
  static constexpr float radius_mm = 16;
  static constexpr int decays = 80'000;
  static constexpr float water_per_mm = 0.02F;  // Enough to matter in so small a ball.

  void write() {
    files["map.txt"] = scanner.map();
    std::string late = scanner.safir(delayed).substr(32);
    for (std::size_t i = 7; i < late.size(); i += 8) late[i] = '\x40';
    files["scan.safir"] = scanner.safir(pairs) + late;
  }

  Params complete(Params params) const {
    params.insert({{"events", "scan.safir"s},
                   {"crystals", "map.txt"s},
                   {"size", fmt::format("{},{},{}", grid.size[0], grid.size[1], grid.size[2])},
                   {"voxel", "4"s},
                   {"iterations", 10.0}});
    return params_for("mlem", params);
  }

  AppResult run(const Params& params = {}) {
    write();
    return run_app("mlem", complete(params), files, *device);
  }

  Study survey(const Params& params = {}) {
    write();
    Study study = read_study(complete(params), files);
    survey_scan(complete(params), files, study);
    return study;
  }

  // The mean of the voxels between two distances from the middle, as a share of the ball's true activity.
  double share(const AppResult& result, float from_mm = 0, float to_mm = 11) const {
    Image image(grid.voxels());
    REQUIRE(result.outputs.at("image.nii").size() == header_bytes + image.size() * sizeof(float));
    std::memcpy(image.data(), &result.outputs.at("image.nii")[header_bytes], image.size() * sizeof(float));
    double sum = 0;
    int count = 0;
    for (int voxel = 0; voxel < std::ssize(image); ++voxel) {
      const float distance_mm = length(centre_of(grid, voxel));
      if (distance_mm < from_mm || distance_mm > to_mm) continue;
      sum += image[voxel];
      ++count;
    }
    return sum / count / 64 / (decays / (4 * std::numbers::pi / 3 * std::pow(radius_mm, 3)));
  }

  static Vector centre_of(const Grid& grid, int voxel) {
    const int row = voxel / grid.size[0];
    return {grid.centre_mm(0, voxel % grid.size[0]), grid.centre_mm(1, row % grid.size[1]),
            grid.centre_mm(2, row / grid.size[1])};
  }

  std::uint32_t lot(std::uint32_t count) { return random() % count; }
  Line line_of(Pair pair) const { return {scanner.position(pair[0]), scanner.position(pair[1])}; }
  int rings_apart(Pair pair) const {
    return std::abs(static_cast<int>(pair[0] / scanner.detectors) -
                    static_cast<int>(pair[1] / scanner.detectors));
  }

  // Between crystals whose line passes within 26 mm of the axis. Those at positive x see twice the singles.
  std::vector<Pair> randoms(std::size_t count) {
    std::vector<Pair> made;
    const auto crystal = [&] {
      const std::uint32_t first = lot(576);
      return scanner.position(first)[0] > 0 || lot(2) == 0 ? first : lot(576);
    };
    while (made.size() < count) {
      if (const Pair pair{crystal(), crystal()}; distance_from_axis(line_of(pair)) < 26) made.push_back(pair);
    }
    return made;
  }

  // Fills the ball with matter, which stops some of the events, and returns its map with `scale` times the
  // values.
  std::string attenuate(const Grid& map, float scale = 1) {
    std::erase_if(pairs, [&](Pair pair) {
      const auto [from, to] = line_of(pair);
      const float miss_mm = length(cross(from, to)) / length(to - from);
      const float chord_mm = 2 * std::sqrt(std::max(radius_mm * radius_mm - miss_mm * miss_mm, 0.0F));
      return std::uniform_real_distribution<float>()(random) > std::exp(-water_per_mm * chord_mm);
    });
    Image values(map.voxels());
    for (int voxel = 0; voxel < std::ssize(values); ++voxel)
      values[voxel] = length(centre_of(map, voxel)) < radius_mm ? scale * water_per_mm : 0;
    return bytes_of(nifti_envelope({map.size[2], map.size[1], map.size[0]}, map.voxel_mm, "").header) +
           bytes_of(values);
  }

  std::unique_ptr<Device> device = open_device_under_test();
  oracle::Cylinder scanner;
  Grid grid{{12, 12, 12}, {4, 4, 4}};
  std::vector<Pair> pairs = scanner.record({{}, radius_mm}, decays);
  std::vector<Pair> delayed;
  std::mt19937 random{3};
  MemoryFiles files;
};

doctest::Approx about(double value, double error = 0.04) {
  return doctest::Approx(value).scale(0).epsilon(error);
}

TEST_CASE_FIXTURE(Phantom, "a clean scan is left as it is, and its image says what is not corrected") {
  const AppResult result = run();
  CHECK(share(result) == about(1));
  CHECK(result.warnings.empty());
  const AppResult plain = run({{"reporting", "all"s}, {"randoms", "none"s}, {"margin", "none"s}});
  CHECK(share(result) == about(share(plain), 1e-5));
  CHECK(result.outputs.at("image.nii").find("Not corrected for attenuation, randoms, scatter") == 148);
  CHECK(result.figures.at("corrected_for_attenuation") == 0);
}

TEST_CASE_FIXTURE(Phantom, "no limit or dead crystal is made up, wherever a source is and however faint") {
  scanner = {.rings = 24, .detectors = 96, .radius_mm = 50, .ring_mm = 3.3};
  grid.size = {26, 26, 20};
  unsigned seed = 0;
  for (const oracle::Cylinder::Ball ball : {oracle::Cylinder::Ball{{}, 0.1},
                                            {{}, 30},
                                            {{0, 0, 33}, 1},
                                            {{30, 0, 0}, 1},
                                            {{25, 10, -28}, 2},
                                            {{0, 5, 24}, 12},
                                            {{0, 0, 12}, 3},
                                            {{40, 0, 3}, 0.3},
                                            {{8, 0, 1}, 0.3},
                                            {{0, 0, 1.8}, 0.1},
                                            {{0, 20, 10}, 18}}) {
    for (const int count : {300, 6000, 120'000}) {
      pairs = scanner.record(ball, count, ++seed);
      CAPTURE(seed);
      const Study study = survey();
      CHECK_MESSAGE(study.warnings.empty(), study.warnings.front());
    }
  }
}

TEST_CASE_FIXTURE(Phantom, "the largest ring difference is taken from the events") {
  for (const int most : {10, 3, 0}) {
    CAPTURE(most);
    std::erase_if(pairs, [&](Pair pair) { return rings_apart(pair) > most; });
    const AppResult result = run();
    CHECK(result.figures.at("max_ring_difference") == most);
    CHECK(share(result) == about(1, 0.06));
    CHECK(mentions(result.warnings, "--reporting all"));
    CHECK(result.warnings.size() == 1);
  }
  CHECK(share(run({{"reporting", "all"s}})) < 0.5);
}

TEST_CASE_FIXTURE(Phantom,
                  "a scanner that pairs only neighbouring blocks of rings gives the right activity") {
  const double clean = share(run());
  const auto block_of = [](std::uint32_t crystal) { return static_cast<int>(crystal / 48 / 3); };
  std::erase_if(pairs, [&](Pair pair) { return std::abs(block_of(pair[0]) - block_of(pair[1])) > 1; });
  const AppResult result = run();
  CHECK(share(result) == about(clean));
  CHECK(mentions(result.warnings, "whole blocks"));
}

TEST_CASE_FIXTURE(Phantom, "dead crystals, blocks and rings are found, and left out of the sensitivity") {
  const auto is_dead = [](std::uint32_t crystal) {
    return crystal % 48 < 6 || crystal / 48 == 11 || crystal == 5 * 48 + 20;
  };
  std::erase_if(pairs, [&](Pair pair) { return is_dead(pair[0]) || is_dead(pair[1]); });
  const AppResult result = run();
  CHECK(result.figures.at("dead_crystals") == 48 + 11 * 6 + 1);
  CHECK(share(result) == about(1));
  CHECK(share(run({{"reporting", "all"s}})) < 0.8);

  pairs.resize(1200);  // Four events for each crystal still show the block.
  CHECK(survey().figures.at("dead_crystals") >= 12 * 6);
}

TEST_CASE_FIXTURE(Phantom, "a scanner that reports only lines near its axis is told from a source's edge") {
  pairs = scanner.record({{}, 24}, decays * 27 / 8);
  CHECK(!survey().figures.contains("max_radius_mm"));
  std::erase_if(pairs, [&](Pair pair) { return distance_from_axis(line_of(pair)) > 14; });
  const AppResult result = run({{"iterations", 30.0}});
  CHECK(result.figures.at("max_radius_mm") == about(13.3, 0.01));
  CHECK(share(result) == about(1, 0.07));
  CHECK(share(run({{"iterations", 30.0}, {"reporting", "all"s}})) > 1.2);
}

TEST_CASE_FIXTURE(Phantom, "randoms are corrected from the delayed events, in one pack or in shards") {
  const AppResult clean = run();
  const auto trues = static_cast<double>(pairs.size());
  delayed = randoms(30'000);
  std::ranges::copy(randoms(30'000), std::back_inserter(pairs));
  const AppResult result = run();
  CHECK(share(result) == about(share(clean), 0.03));
  CHECK(share(result, 22, 28) < 0.04);
  CHECK(result.figures.at("counts") == about(trues, 0.08));
  CHECK(mentions(result.warnings, "nor for attenuation"));
  CHECK(result.outputs.at("image.nii").find("Not corrected for attenuation, scatter") == 148);
  CHECK(run({{"iterations", 9.0}}).figures.at("log_likelihood") < result.figures.at("log_likelihood"));

  const AppResult shards = run({{"shards", 2.0}});
  CHECK(share(shards) == about(share(result), 1e-5));
  CHECK(shards.figures.at("log_likelihood") == about(result.figures.at("log_likelihood"), 1e-5));
  CHECK(share(run({{"randoms", "none"s}}), 22, 28) > 0.1);
  pairs.resize(1000);
  CHECK_REFUSED(run(), "no more prompt events than delayed ones");
}

TEST_CASE_FIXTURE(Phantom, "randoms are corrected from the rates that YRT-PET's records hold") {
  const auto trues = static_cast<double>(pairs.size());
  const double clean = share(run());
  constexpr int count = 40'000;
  for (int i = 0; i < count; ++i) pairs.push_back({lot(576), lot(576)});
  const float seconds = static_cast<float>(pairs.size()) / 100 / 1000;
  const float rate = 2.0F * count / 576 / 576 / seconds;
  for (const int floats : {1, 2}) {
    std::string& bytes = files["scan.lmDat"] = oracle::Cylinder::lm_dat(pairs, floats);
    for (std::size_t end = 12 + 4 * floats; end <= bytes.size(); end += 12 + 4 * floats)
      std::memcpy(&bytes[end - 4], &rate, 4);
    const AppResult result = run({{"events", "scan.lmDat"s}});
    CHECK(result.figures.at("counts") == about(trues, 0.08));
    CHECK(share(result) == about(clean, 0.03));
  }
}

TEST_CASE_FIXTURE(Phantom, "attenuation is corrected from a map with a grid and a unit of its own") {
  const double clean = share(run());
  files["mu.nii"] = attenuate({{30, 24, 20}, {1.2F, 1.5F, 2}}, 10);
  CHECK(share(run()) < 0.6);
  delayed = randoms(8000);
  std::ranges::copy(randoms(8000), std::back_inserter(pairs));
  const AppResult result = run({{"attenuation", "mu.nii"s}});
  CHECK(share(result) == about(clean));
  CHECK(mentions(result.warnings, "per centimetre"));
  CHECK(result.outputs.at("image.nii").find("Not corrected for scatter") == 148);
  CHECK(result.figures.at("corrected_for_attenuation") == 1);
}

TEST_CASE_FIXTURE(Phantom,
                  "an attenuation map lies where its affine says, and is refused if it cannot be right") {
  const Grid map{{20, 20, 20}, {2, 2, 2}};
  const auto read = [&](std::string bytes, const std::vector<float>& affine = {}) {
    files["mu.nii"] = bytes.replace(affine_offset, 4 * affine.size(), bytes_of(affine));
    return survey({{"attenuation", "mu.nii"s}});
  };
  const auto passing = [](const Study& study, float y) {
    return transmission(study.setup.attenuation, study.attenuation, {{-40, y, 0}, {40, y, 0}});
  };
  const std::string ball = attenuate(map);
  const double through_middle = std::exp(-2 * radius_mm * water_per_mm);
  CHECK(read(ball).warnings.empty());
  const Study turned = read(ball, {0, 0, 2, -19, -2, 0, 0, 29, 0, 2, 0, -19});
  CHECK(passing(turned, 10) == about(through_middle, 0.01));
  CHECK(passing(turned, -9) == 1);
  const Study unplaced = read(ball, {2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0});
  CHECK(passing(unplaced, 0) == about(through_middle, 0.01));
  CHECK(mentions(unplaced.warnings, "gives no position"));

  CHECK_REFUSED(read(ball, {2, 0, 0, -19, 0, 2, 0, -19, 0, 0, 2, 500}), "outside the scanner");
  CHECK_REFUSED(read(ball, {0, 0, 0, -19}), "how large its voxels are");
  CHECK_REFUSED(read(attenuate(map, 1000 / water_per_mm)), "convert a CT image");
  CHECK_REFUSED(read(ball.substr(0, 1000)), "truncated");
  CHECK_REFUSED(read(scanner.map()), "no NIfTI-1 image");
}

TEST_CASE_FIXTURE(Phantom, "an image smaller than the source has the right values at its edges") {
  const double in_large_image = share(run(), 7, 13);
  for (const std::array<int, 3> size : {std::array{4, 4, 12}, {12, 12, 4}, {6, 12, 12}}) {
    grid.size = size;
    const AppResult result = run();
    CHECK(share(result, 7, 13) == about(in_large_image, 0.05));
    CHECK(mentions(result.warnings, "--margin none"));
    CHECK(result.outputs.at("sensitivity.nii").size() == result.outputs.at("image.nii").size());
  }
  grid.size = {5, 5, 12};
  CHECK(share(run({{"margin", "none"s}}), 7, 13) > 1.3 * in_large_image);
  CHECK_REFUSED(run({{"voxel", "0.05"s}}), "give a larger --voxel");
}

TEST_CASE_FIXTURE(Phantom, "end points must lie in the crystals, at any depth") {
  const auto write_ends = [&](const auto& change) {
    std::string& text = files["ends.txt"] = "";
    for (const Pair pair : pairs) {
      const Vector one = change(scanner.position(pair[0]));
      const Vector other = change(scanner.position(pair[1]));
      text += fmt::format("{} {} {} {} {} {}\n", one[0], one[1], one[2], other[0], other[1], other[2]);
    }
    return Params{{"events", "ends.txt"s}};
  };
  std::erase_if(pairs, [&](Pair pair) { return rings_apart(pair) > 3; });
  const auto deeper = [&](Vector end) {
    const float outward = std::uniform_real_distribution<float>(1, 1.6F)(random);
    return Vector{outward * end[0], outward * end[1], end[2] + outward - 1.3F};
  };
  CHECK(survey(write_ends(deeper)).figures.at("max_ring_difference") == 3);
  CHECK(share(run(write_ends([](Vector end) { return end; }))) == about(1, 0.06));
  CHECK_REFUSED(run(write_ends([](Vector end) { return Vector{end[2], end[1], end[0]}; })), "z1 in column 1");
  CHECK_REFUSED(run(write_ends([](Vector end) { return 0.1F * end; })), "not on the crystals");
  Params shifted = write_ends([](Vector end) { return end + Vector{0, 0, 22}; });
  CHECK_REFUSED(run(shifted), "not on the crystals");
  shifted["no-end-check"] = true;
  CHECK(run(shifted).figures.at("prompts") == pairs.size());
}

TEST_CASE_FIXTURE(Phantom, "layers of crystals share the photons that meet them") {
  oracle::Cylinder outer = scanner;
  outer.radius_mm += 1;
  files["layers.lut"] = scanner.look_up_table() + outer.look_up_table();
  for (Pair& pair : pairs) pair = {pair[0] + 576 * lot(2), pair[1] + 576 * lot(2)};
  files["scan.lmDat"] = oracle::Cylinder::lm_dat(pairs);
  CHECK(share(run({{"events", "scan.lmDat"s}, {"crystals", "layers.lut"s}})) == about(1, 0.08));
}

}  // namespace
}  // namespace traygrid::pet
