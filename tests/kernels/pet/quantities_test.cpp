// Whole jobs on a cylinder of water with randoms and uneven crystals, held to its true activity.
#include <doctest/doctest.h>

#include <cstring>
#include <random>

#include "common/base/text.hpp"
#include "kernels/apps/pet/survey/survey.hpp"
#include "tests/common/base/refusal.hpp"
#include "tests/kernels/devices/device_under_test.hpp"
#include "tests/kernels/pet/water_scan.hpp"
#include "tests/kernels/run_app.hpp"

namespace traygrid::pet {
namespace {

using namespace std::string_literals;

// Enough events to tell 5 % from noise take too long where a processor stands in for a card.
auto needs_speed() {
  return needs("the processor's own path, or a card",
               path_under_test().backend != Backend::opencl || path_under_test().gpu);
}

struct Water {
  static constexpr Grid map_grid{{44, 44, 28}, {5, 5, 4}};

  void record() {
    scan.record();
    files["map.txt"] = scan.scanner.map();
    files["table.csv"] = scan.efficiency_table();
    files["mu.nii"] = scan.map(map_grid);
    files["scan.safir"] = scan.safir();
    files["scan.lmDat"] = scan.lm_dat();
  }

  // A few thousand events are enough to compare two ways of doing one thing.
  void record_few() {
    scan.becquerels_per_ml = 8;
    record();
    usual["iterations"] = 2.0;
    usual["pairs"] = 3e4;
  }

  Params complete(Params params) const {
    params.insert(usual.begin(), usual.end());
    return params_for("mlem", params);
  }

  AppResult run(const Params& params = {}, const Pool& pool = {}) const {
    return run_app("mlem", complete(params), files, *device, pool);
  }

  Study survey(const Params& params = {}) const {
    Study study = read_study(complete(params), files);
    survey_scan(complete(params), files, study);
    return study;
  }

  Image voxels(const AppResult& result, int frame = 0, const std::string& name = "image.nii") const {
    Image image(grid.voxels());
    const std::size_t bytes = image.size() * sizeof(float);
    const std::string stored = result.outputs.at(name).substr(352 + frame * bytes, bytes);
    REQUIRE(stored.size() == bytes);
    std::memcpy(image.data(), stored.data(), bytes);
    return image;
  }

  double difference(const AppResult& one, int frame, const AppResult& other, int other_frame) const {
    return oracle::relative_error(oracle::widened(voxels(one, frame)),
                                  oracle::widened(voxels(other, other_frame)));
  }

  void check_activity(const AppResult& result, int frame = 0) const {
    CAPTURE(frame);
    const auto [centre, rim] = scan.centre_and_rim(grid, voxels(result, frame));
    CHECK(centre == doctest::Approx(1).scale(0).epsilon(0.05));
    CHECK(rim == doctest::Approx(1).scale(0).epsilon(0.05));
  }

  static bool says(const std::vector<std::string>& warnings, std::string_view words) {
    return std::ranges::any_of(
        warnings, [&](const std::string& text) { return text.find(words) != std::string::npos; });
  }

  std::unique_ptr<Device> device = open_device_under_test();
  oracle::WaterScan scan;
  Grid grid{{26, 26, 8}, {8, 8, 12}};
  MemoryFiles files;
  Params usual{{"events", "scan.safir"s}, {"crystals", "map.txt"s},   {"size", "26,26,8"s},
               {"voxel", "8,8,12"s},      {"attenuation", "mu.nii"s}, {"efficiencies", "table.csv"s},
               {"frames", "0,10"s},       {"iterations", 15.0},       {"margin", "none"s}};
};

TEST_CASE_FIXTURE(Water, "the centre and rim of water have their true activity, in frames of unequal length" *
                             needs_speed()) {
  scan.half_life_s = 8;
  scan.becquerels_per_ml = 1000;
  record();
  const AppResult result = run({{"frames", "0,3,10"s}, {"half-life", 8.0}});
  check_activity(result, 0);
  check_activity(result, 1);
  CHECK(result.figures.at("dead_crystals") == 12);
  CHECK(result.figures.at("prompts") + result.figures.at("delayed") == scan.events.size());
  CHECK(result.outputs.at("image.nii").substr(148, 37) == "Not corrected for scatter, dead time\0"s);
  for (const char* words : {"the scan runs", "have no events"}) CHECK(!says(result.warnings, words));
}

TEST_CASE_FIXTURE(Water, "times of flight keep the true activity, and reach it in fewer iterations" *
                             needs_speed()) {
  record();
  const Params params{{"events", "scan.lmDat"s}, {"iterations", 5.0}};
  const AppResult plain = run(params);
  CHECK(says(plain.warnings, "--tof"));
  usual["tof"] = 300.0;
  const AppResult result = run(params);
  check_activity(result);
  CHECK(result.figures.at("tof_window_ps") == doctest::Approx(scan.window_ps).epsilon(0.01));
  const auto in_air = [&](const Image& image) {
    constexpr std::size_t side = 26;
    return image[(4 * side + 4) * side + 4] + image[(4 * side + 13) * side];
  };
  CHECK(in_air(voxels(result)) < in_air(voxels(plain)) / 2);
}

TEST_CASE_FIXTURE(Water,
                  "times of flight with the other sign are turned, and those in another unit refused") {
  scan.radius_mm = 30;
  scan.middle_x_mm = 45;
  record_few();
  usual["events"] = "scan.lmDat"s;
  usual["tof"] = 300.0;
  const AppResult right = run();
  CHECK(!says(right.warnings, "t1 - t2"));
  const auto scale_flights = [&](float factor) {
    for (auto& event : scan.events) event.flight_ps *= factor;
    files["scan.lmDat"] = scan.lm_dat();
  };
  scale_flights(-1);
  const AppResult turned = run();
  CHECK(says(turned.warnings, "t1 - t2"));
  CHECK(difference(turned, 0, right, 0) < 1e-5);
  CHECK(difference(run({{"tof-sign", "t1-t2"s}}), 0, right, 0) < 1e-5);
  CHECK(run({{"tof-sign", "t2-t1"s}}).figures.at("log_likelihood") < right.figures.at("log_likelihood"));
  scale_flights(1e-3F);
  CHECK_REFUSED(run(), "both must be in picoseconds");
  CHECK_REFUSED(run({{"events", "scan.safir"s}}), "have no times of flight");
}

TEST_CASE_FIXTURE(
    Water, "a frame's image depends neither on the other frames, the pool, nor the order of the file") {
  record_few();
  files["scan.csv"] = scan.text();
  const AppResult safir = run({{"frames", "0,1,7,10"s}});
  CHECK(safir.packs == std::vector<std::size_t>{1, 3});
  usual["frames"] = "0,1,7,10"s;
  usual["events"] = "scan.csv"s;
  CHECK(difference(run(), 1, safir, 1) < 1e-4);

  usual["tof"] = 300.0;
  usual["filter"] = 12.0;
  const AppResult result = run();
  CHECK(difference(run({{"frames", "1,7"s}}), 0, result, 1) < 1e-5);
  const AppResult shards = run({{"shards", 2.0}});
  std::ranges::shuffle(scan.events, std::mt19937(1));
  files["scan.csv"] = scan.text();
  const AppResult shuffled = run();
  usual["events"] = "scan.lmDat"s;
  usual["subsets"] = 2.0;
  const AppResult alone = run();
  const AppResult spread = run({}, eager_pool(5, 5));
  for (int frame = 0; frame < 3; ++frame) {
    CHECK(difference(shards, frame, result, frame) < 1e-5);
    CHECK(difference(shuffled, frame, result, frame) < 1e-4);
    CHECK(difference(spread, frame, alone, frame) < 1e-5);
  }
}

TEST_CASE_FIXTURE(Water,
                  "frames that reach beyond the scan count only its time, and impossible ones are refused") {
  record_few();
  const AppResult result = run({{"frames", "0,5,60,90"s}});
  CHECK(difference(result, 1, run({{"frames", "5,10"s}}), 0) < 5e-3);
  CHECK(voxels(result, 2) == Image(grid.voxels()));
  CHECK(says(result.warnings, "1 of the frames had no event"));
  CHECK(result.outputs.at("frames.csv").ends_with("\n2,60,90,0,1,0,0,0,0.0\n"));

  for (const char* frames : {"5", "0,5,5", "10,10,30", "4x30", "0,1min"})
    CHECK_REFUSED(run({{"frames", std::string(frames)}}), "in rising order");
  CHECK_REFUSED(run({{"frames", "1000,2000"s}}), "it takes seconds, and scan.safir runs from");
  CHECK_REFUSED(run({{"frames", "0,3600"s}, {"half-life", 20.0}}), "give it in seconds");
  files["scan.safir"] += scan.safir().substr(32);
  CHECK_REFUSED(run(), "the clock goes back");
  files["scan.safir"] = scan.scanner.safir(scan.scanner.record({{}, 20}, 1000));
  CHECK_REFUSED(run(), "has no time marks");
  files["scan.csv"] = replace_all(scan.text(), "Time (ms)", "energy");
  CHECK_REFUSED(run({{"events", "scan.csv"s}}), "name their column time_s");
  usual.erase("frames");
  CHECK_REFUSED(run({{"half-life", 20.0}}), "give --frames too");
}

TEST_CASE_FIXTURE(Water, "the filter is a Gaussian that does not darken the edges of the field of view") {
  record_few();
  const oracle::Values sharp = oracle::widened(voxels(run()));
  oracle::Values is_seen;
  for (const double voxel : sharp) is_seen.push_back(voxel > 0 ? 1 : 0);
  oracle::Values expected = oracle::blur(grid, sharp, 20);
  const oracle::Values weights = oracle::blur(grid, is_seen, 20);
  for (std::size_t i = 0; i < sharp.size(); ++i) expected[i] = is_seen[i] > 0 ? expected[i] / weights[i] : 0;
  CHECK(oracle::relative_error(oracle::widened(voxels(run({{"filter", 20.0}}))), expected) < 1e-5);
}

TEST_CASE_FIXTURE(Water,
                  "a CT image and a finer map give the same attenuation, and an unclear unit is refused") {
  record_few();
  const auto passing = [&](const std::string& map, const Params& params = {}) {
    files["mu.nii"] = map;
    const Study study = read_study(complete(params), files);
    return transmission(study.setup.attenuation, study.attenuation, {{-125, 40, 3}, {125, 40, 3}});
  };
  const auto expected =
      doctest::Approx(std::exp(-0.0096 * 2 * std::sqrt(80 * 80 - 40 * 40))).scale(0).epsilon(0.005);
  CHECK(passing(scan.map(map_grid, -1000, 0)) == expected);
  CHECK(passing(scan.map({{150, 150, 20}, {1.3F, 1.3F, 6}}, 0, 0.096F)) == expected);
  CHECK(passing(scan.map(map_grid, -1000, 1000)) == doctest::Approx(0.126).scale(0).epsilon(0.03));
  for (const float water : {0.04F, 0.998F, 9.6e-6F})
    CHECK_REFUSED(passing(scan.map(map_grid, 0, water)), "give --attenuation-unit");
  CHECK(passing(scan.map(map_grid, 0, 0.04F), {{"attenuation-unit", "cm"s}}) > 0.5);
  CHECK_REFUSED(passing(scan.map(map_grid, 24, 1024), {{"attenuation-unit", "hu"s}}), "air has -1000");
}

TEST_CASE_FIXTURE(Water, "a map with its axes mixed up is refused, with or without delayed events") {
  scan.radius_mm = 65;
  scan.middle_x_mm = 17;
  record_few();
  for (const char* events : {"scan.safir", "scan.lmDat"}) {
    usual["events"] = std::string(events);
    files["mu.nii"] = scan.map(map_grid);
    CHECK_NOTHROW(survey());
    files["mu.nii"].replace(280, 16, bytes_of(std::array{-5.0F, 0.0F, 0.0F, 107.5F}));
    CHECK_REFUSED(survey(), "correct its affine");
    CHECK(survey({{"no-match-check", true}}).setup.attenuation.is_given());
  }
}

TEST_CASE_FIXTURE(Water, "a table or a map that does not fit the events is refused") {
  scan.becquerels_per_ml = 60;
  record();
  for (double& efficiency : scan.efficiencies) efficiency = efficiency > 0 ? 1 / efficiency : 1;
  files["table.csv"] = scan.efficiency_table();
  CHECK_REFUSED(survey(), "their reciprocals");
  record();
  scan.efficiencies[0] = 0;
  files["table.csv"] = scan.efficiency_table();
  CHECK(says(survey().warnings, "an efficiency of 0 to 1 crystals"));
  files["mu.nii"] = replace_all(scan.map(map_grid), bytes_of(std::array{5.0F}), bytes_of(std::array{0.5F}));
  files["mu.nii"].replace(292, 4, bytes_of(std::array{-10.0F})).replace(308, 4, bytes_of(std::array{-10.0F}));
  CHECK_REFUSED(survey(), "the size and place of its voxels");
}

TEST_CASE_FIXTURE(Water, "the middle of a large body stays in the field of view") {
  record_few();
  files["mu.nii"] = scan.map(map_grid, 0, 0.035F);
  const Image chances = voxels(run({{"attenuation-unit", "mm"s}}), 0, "sensitivity.nii");
  for (int slice = 1; slice < 7; ++slice) CHECK(chances[(slice * 26 + 13) * 26 + 13] > 0);
}

}  // namespace
}  // namespace traygrid::pet
