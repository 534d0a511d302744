// Whole jobs of the iterative methods.
#include <algorithm>
#include <cmath>
#include <random>
#include <string>

#include "kernels/apps/tomography/iterative/tv_weight.hpp"
#include "tests/common/base/refusal.hpp"
#include "tests/kernels/fbp/setup.hpp"

namespace traygrid::fbp {
namespace {

using namespace std::string_literals;

const std::vector iterative_methods{"sirt"s, "cgls"s, "tv"s};

Sample with_noise(Sample views, float deviation, float unit = 1) {
  std::mt19937 random(1);
  std::normal_distribution<float> noise(0, deviation);
  for (float& value : views.pixels) value = unit * (value + noise(random));
  return views;
}

Setup centred(const Phantom& phantom, const Sample& views) {
  return Setup(views, phantom.degrees).with("center", phantom.center).with("values", "integrals"s);
}

// The relative L2 error, within the circle that every view sees.
double error_in_circle(const Sample& slice, const Sample& truth) {
  const int side = slice.shape.columns;
  const auto [correlation, scale] = compare_slices(slice.pixels, truth.pixels, 0.45 * side);
  return std::hypot(std::sqrt(1 - correlation * correlation), scale - 1);
}

TEST_CASE("the iterative methods have the scale and the geometry of filtered back-projection") {
  std::vector<double> uneven = steps(0, 1.5, 60);
  std::ranges::copy(steps(90, 3, 30), std::back_inserter(uneven));
  const Phantom off_centre{.columns = 63, .rows = 1, .center = 35.6, .degrees = uneven, .radius = 22};
  const Phantom offset_axis{
      .columns = 48, .rows = 1, .center = 8.3, .degrees = steps(0, 3, 120), .radius = 32};
  for (const Phantom& phantom : {off_centre, offset_axis}) {
    Setup setup = centred(phantom, phantom.line_integrals());
    const Sample direct = setup.run().volume;
    for (const std::string& method : iterative_methods) {
      INFO(method, ", ", phantom.columns, " columns");
      const JobResult result = setup.with("method", method).run();
      REQUIRE(result.volume.shape == direct.shape);
      const auto [correlation, scale] = compare_slices(result.volume.pixels, direct.pixels, phantom.radius);
      CHECK(correlation > 0.98);
      CHECK(scale == doctest::Approx(1).epsilon(0.02));
      CHECK(std::ranges::min(result.volume.pixels) >= 0);
      CHECK(result.figures.at("residual") < 0.05);
    }
  }
}

TEST_CASE("tv halves the error of few noisy views, whatever their unit and noise") {
  Phantom phantom{.columns = 96, .rows = 1, .center = 48, .degrees = steps(0, 0.5, 360), .radius = 42};
  const Sample truth = centred(phantom, phantom.line_integrals()).run().volume;
  phantom.degrees = steps(0, 6, 30);
  for (const auto& [deviation, unit] : {std::pair{0.01F, 1e-6F}, {0.04F, 1e5F}}) {
    Setup setup = centred(phantom, with_noise(phantom.line_integrals(), deviation, unit));
    Sample scaled = truth;
    for (float& value : scaled.pixels) value *= unit;
    const double direct = error_in_circle(setup.run().volume, scaled);
    const double smoothed = error_in_circle(setup.with("method", "tv"s).run().volume, scaled);
    CHECK(smoothed < direct / 2);
    CHECK(smoothed < error_in_circle(setup.with("tv-weight", 0.0).run().volume, scaled));
  }
}

TEST_CASE("the noise is measured where the object is") {
  Sample views = Phantom{.columns = 256, .rows = 1, .center = 128, .radius = 100}.line_integrals();
  const Sample noisy = with_noise(views, 0.02);
  std::ranges::transform(views.pixels, noisy.pixels, views.pixels.begin(),
                         [](float clean, float with) { return clean > 0 ? with : clean; });
  CHECK(estimate_noise(views.pixels, 256) / 0.02 == doctest::Approx(1).epsilon(0.05));
}

TEST_CASE("an object that is wider than the detector leaves no bright rim") {
  const Phantom phantom{.rows = 1, .center = 32, .radius = 50};
  for (const std::string& method : iterative_methods) {
    const JobResult result = centred(phantom, phantom.line_integrals()).with("method", method).run();
    const float density = 0.2 / 50;
    CHECK(result.volume.pixels[2 * 64 + 20] / density == doctest::Approx(1).epsilon(0.25));
    CHECK(result.warnings.at(0).find("slices' edges were padded") != std::string::npos);
  }
}

TEST_CASE("neither the volume nor its residuals depend on the packs and rounds") {
  const Phantom phantom{.columns = 40, .rows = 9, .center = 19.2, .degrees = steps(0, 6, 30), .radius = 16};
  Pool slow_link = eager_pool(2, 2);
  slow_link.link_bytes_per_second = 1e3;
  for (const std::string& method : iterative_methods) {
    Setup setup = centred(phantom, with_noise(phantom.line_integrals(), 0.01));
    const JobResult whole = setup.with("method", method).with("iterations", 30.0).run();
    const JobResult in_legs = setup.run(eager_pool(8, 8));
    const JobResult after_sample = setup.run(slow_link);
    CHECK(whole.packs.size() == 1);
    CHECK(in_legs.packs.size() > 2);
    CHECK(in_legs.packs.at(0) == 9);
    CHECK(after_sample.packs.at(0) == 1);
    CHECK(after_sample.packs.size() == 2);
    for (const JobResult& result : {in_legs, after_sample}) {
      CHECK((result.volume.pixels == whole.volume.pixels));
      CHECK(result.outputs.at("residuals.csv") == whole.outputs.at("residuals.csv"));
      CHECK(result.figures.at("iteration") == 30);
    }
    CHECK(std::ranges::count(whole.outputs.at("residuals.csv"), '\n') == 31);
    CHECK(whole.outputs.at("residuals.svg").find("Iteration") != std::string::npos);
  }
}

TEST_CASE("a regrouped scan lasts through all legs, and each trial centre is solved for") {
  const Phantom phantom{.columns = 40, .rows = 6, .center = 19.2, .degrees = steps(0, 6, 30), .radius = 16};
  Setup setup(phantom.counts(), phantom.degrees);
  setup.field("flat", phantom.field(1, flat_counts)).with("method", "sirt"s).with("iterations", 30.0);
  const JobResult trials = setup.with("center", "18.2:20.2:1"s).run();
  const JobResult middle = setup.with("center", 19.2).run();
  CHECK((trials.volume.images({1, 2}).pixels == middle.volume.images({3, 4}).pixels));
  CHECK((trials.volume.images({2, 3}).pixels != middle.volume.images({3, 4}).pixels));

  setup.with("paganin", 10.0).with("energy", 25.0).with("distance", 20.0).with("pixel-size", 1.0);
  const JobResult in_legs = setup.run(eager_pool(3, 3));
  CHECK(in_legs.packs.size() > 3);
  const auto [correlation, scale] = compare(in_legs.volume.pixels, setup.run().volume.pixels);
  CHECK(correlation == doctest::Approx(1));
  CHECK(scale == doctest::Approx(1));
}

TEST_CASE("the bound is lifted if the scan is negative, or on request") {
  const Phantom phantom{.rows = 1, .degrees = steps(0, 6, 30)};
  Sample views = with_noise(phantom.line_integrals(), 0.01);
  Setup plain = centred(phantom, views);
  CHECK(plain.with("method", "sirt"s).run().warnings.empty());
  Setup very_noisy = centred(phantom, with_noise(views, 0.5));
  CHECK(std::ranges::min(very_noisy.with("method", "sirt"s).run().volume.pixels) == 0);
  const Sample free = plain.with("bound", "no"s).run().volume;
  CHECK(std::ranges::min(free.pixels) < 0);

  for (float& value : views.pixels) value = -value;
  Setup negative = centred(phantom, views);
  const JobResult lifted = negative.with("method", "sirt"s).run();
  CHECK(lifted.warnings.back().find("the bound was lifted") != std::string::npos);
  CHECK(compare(lifted.volume.pixels, free.pixels).scale == doctest::Approx(-1));
  CHECK(std::ranges::min(negative.with("bound", "yes"s).run().volume.pixels) == 0);
}

TEST_CASE("air that reads below zero does not dim the object") {
  const Phantom phantom{.rows = 1, .degrees = steps(0, 6, 30)};
  Sample views = phantom.line_integrals();
  const Sample sound = centred(phantom, views).with("method", "sirt"s).run().volume;
  for (float& value : views.pixels) value -= 0.05F;
  const JobResult mended = centred(phantom, views).with("method", "sirt"s).run();
  CHECK(mended.warnings.at(0).starts_with("the air reads -0.05"));
  CHECK(compare(mended.volume.pixels, sound.pixels).scale == doctest::Approx(1).epsilon(1e-3));
}

TEST_CASE("an option that the method has no use for is refused") {
  const Phantom phantom{.rows = 1};
  CHECK_REFUSED(Setup(phantom).with("iterations", 5.0).run(), "add --method sirt, cgls or tv");
  CHECK_REFUSED(Setup(phantom).with("bound", "yes"s).run(), "--bound serves the iterative methods");
  CHECK_REFUSED(Setup(phantom).with("method", "sirt"s).with("tv-weight", 2.0).run(), "serves --method tv");
  CHECK_REFUSED(Setup(phantom).with("method", "tv"s).with("filter", "hann"s).run(), "a higher --tv-weight");
  CHECK_REFUSED(Setup(phantom).with("method", "tv"s).with("iterations", 0.0).run(), "--iterations");
}

}  // namespace
}  // namespace traygrid::fbp
