// Trial centres, binning, rings and phase retrieval, as options of a job.
#include <algorithm>
#include <cmath>
#include <string>

#include "tests/common/base/refusal.hpp"
#include "tests/kernels/fbp/setup.hpp"

namespace traygrid::fbp {
namespace {

using namespace std::string_literals;

Setup of_counts(const Phantom& phantom) {
  return Setup(phantom.counts(), phantom.degrees)
      .field("flat", phantom.field(1, flat_counts))
      .field("dark", phantom.field(1, dark_counts));
}

// A filter of 2.8 pixels.
Setup with_paganin(Setup setup) {
  return setup.with("paganin", 100.0).with("energy", 25.0).with("distance", 20.0).with("pixel-size", 1.0);
}

float largest_difference(const Sample& one, const Sample& other) {
  REQUIRE(one.shape == other.shape);
  float largest = 0;
  for (std::size_t i = 0; i < one.pixels.size(); ++i)
    largest = std::max(largest, std::abs(one.pixels[i] - other.pixels[i]));
  return largest / std::ranges::max(other.pixels);
}

TEST_CASE("each trial is the slice that its centre gives, whatever else is asked for") {
  const Setup setup = with_paganin(of_counts(Phantom{.rows = 9})).with("rings", true).with("bin", 2.0);
  const JobResult trials = Setup(setup).with("rows", "6:7"s).with("center", "32.7:33.9:0.1"s).run();
  REQUIRE(trials.volume.shape == Shape{13, 32, 32});
  CHECK(trials.figures.at("row") == 6);
  CHECK(trials.outputs.at("centers.csv").starts_with("slice,center,negative_share\n0,32.7,"));
  CHECK(trials.outputs.at("centers.csv").find("\n12,33.9,") != std::string::npos);
  const JobResult whole = Setup(setup).with("center", 33.3).run();
  CHECK(largest_difference(trials.volume.images({6, 7}), whole.volume.images({3, 4})) < 1e-4);
  CHECK(largest_difference(trials.volume.images({0, 1}), whole.volume.images({3, 4})) > 1e-2);
}

TEST_CASE("a binned scan keeps its centre, and gives attenuation per larger voxel") {
  const Phantom phantom{.columns = 131, .rows = 7, .center = 67.4, .radius = 54};
  const JobResult result = of_counts(phantom).with("bin", 3.0).run();
  REQUIRE(result.volume.shape == Shape{2, 43, 43});
  CHECK(std::abs(result.figures.at("center") - phantom.center) < 0.3);
  const int in_rod = (21 + 5) * 43 + 21 + 7;
  CHECK(result.volume.pixels[in_rod] * phantom.radius / 3 == doctest::Approx(1 + 1.0 / 7).epsilon(0.03));
  CHECK(of_counts(phantom).with("bin", 8.0).with("rows", "6:7"s).run().volume.shape == Shape{1, 16, 16});
}

TEST_CASE("phase retrieval smooths, and depends neither on the pool nor on which rows are asked for") {
  const Phantom phantom{.columns = 16, .rows = 600, .center = 8, .degrees = steps(0, 4, 45), .radius = 6};
  Setup setup = with_paganin(of_counts(phantom));
  const JobResult alone = setup.run();
  const JobResult shared = setup.run(eager_pool(9, 70));
  CHECK(alone.figures.at("paganin_pixels") == 2.81);
  CHECK(std::ranges::max(alone.volume.pixels) <
        0.7 * std::ranges::max(of_counts(phantom).run().volume.pixels));
  CHECK(alone.packs != shared.packs);
  CHECK(largest_difference(alone.volume, shared.volume) < 1e-5);
  CHECK(largest_difference(setup.with("rows", "101:104"s).run().volume, alone.volume.images({101, 104})) <
        1e-4);
}

TEST_CASE("--rings takes a stripe out of the volume, also ahead of phase retrieval") {
  const Phantom phantom{.columns = 192, .center = 97.3, .radius = 72};
  Sample flat = phantom.field(1, flat_counts);
  for (int row = 0; row < phantom.rows; ++row) flat.pixels[row * phantom.columns + 75] *= 1.1F;
  const Setup plain = of_counts(phantom).with("center", phantom.center);
  for (Setup setup : {plain, with_paganin(plain)}) {
    const Sample clean = setup.run().volume;
    const float before = largest_difference(setup.field("flat", flat).run().volume, clean);
    CHECK(largest_difference(setup.with("rings", true).run().volume, clean) < before / 3);
  }
}

TEST_CASE("bad centres, bins and beams are refused") {
  const Setup plain = of_counts(Phantom{});
  const auto run = [](Setup setup, const char* option, const Value& value) {
    setup.with(option, value).run();
  };
  for (const std::string text : {"", "x", "1:2", "1:2:3:4", "1::1", "nan"})
    CHECK_REFUSED(run(plain, "center", text), "neither a column");
  for (const std::string text : {"5:4:1", "4:5:0", "4:5:-1"})
    CHECK_REFUSED(run(plain, "center", text), "no trials");
  CHECK_REFUSED(run(plain, "center", "60:70:1"s), "off the detector");
  CHECK_REFUSED(run(plain, "center", "0:60:1e-300"s), "limit of 1000");
  for (const double bin : {0.0, -2.0, 65.0, 1e30}) CHECK_REFUSED(run(plain, "bin", bin), "from 1 to 64");
  CHECK_REFUSED(run(plain, "paganin", 100.0), "needs --energy");
  CHECK_REFUSED(run(plain, "energy", 25.0), "add --paganin");
  CHECK_REFUSED(run(with_paganin(plain), "energy", 25'000.0), "in keV");
  CHECK_REFUSED(run(with_paganin(plain), "paganin", 0.0), "above 0");
  CHECK_REFUSED(run(with_paganin(plain), "pixel-size", 1.6e-6), "in micrometres");
  CHECK_REFUSED(run(with_paganin(plain), "pixel-size", 1.6e-3), "limit of 500");
  CHECK_REFUSED(with_paganin(Setup(Phantom{})).run(), "give --flat");
  CHECK(with_paganin(plain).with("distance", 0.02).run().warnings.at(0).starts_with("phase retrieval blurs"));
}

}  // namespace
}  // namespace traygrid::fbp
