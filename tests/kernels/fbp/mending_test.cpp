// Whole jobs on scans with one fault each, held against the same scan without it.
#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <random>

#include "kernels/formats/mrc.hpp"
#include "tests/common/base/refusal.hpp"
#include "tests/kernels/fbp/setup.hpp"
#include "tests/kernels/memory_files.hpp"

namespace traygrid::fbp {
namespace {

using namespace std::string_literals;

const Phantom phantom{.rows = 2, .degrees = steps(0, 1, 180)};

Setup of_counts(const Sample& views, const Phantom& like = phantom) {
  return Setup(views, like.degrees)
      .field("flat", like.field(4, flat_counts))
      .field("dark", like.field(4, dark_counts));
}

std::span<float> image_of(Sample& sample, int image) {
  return std::span(sample.pixels).subspan(image * sample.shape.image_pixels(), sample.shape.image_pixels());
}

Agreement agreement_with(const JobResult& result, const Sample& reference, int slice = 0) {
  REQUIRE(result.volume.shape == reference.shape);
  return compare_slices(result.volume.images({slice, slice + 1}).pixels,
                        reference.images({slice, slice + 1}).pixels, 0.45 * reference.shape.columns);
}

bool is_near(Agreement agreement, double correlation) {
  return agreement.correlation > correlation && std::abs(agreement.scale - 1) < 0.02;
}

// The job mends the scan and says so in one sentence, which names the option that leaves it unmended.
void check_mended(Setup setup, const std::string& option, const Value& off, double correlation = 0.999) {
  static const Sample clean = Setup(phantom).with("center", phantom.center).run().volume;
  const JobResult result = setup.with("center", phantom.center).run();
  const Agreement agreement = agreement_with(result, clean);
  CAPTURE(agreement.correlation);
  CAPTURE(agreement.scale);
  CHECK(is_near(agreement, correlation));
  REQUIRE(result.warnings.size() == 1);
  CHECK(result.warnings[0].find("--" + option) != std::string::npos);
  CHECK(!is_near(agreement_with(setup.with(option, off).run(), clean), correlation));
}

// Balls about an axis that leans as `Turning` says, in square images of 48 pixels.
Sample leaning_views(const std::vector<double>& degrees, double axis_degrees) {
  constexpr int side = 48;
  const double lean = axis_degrees * std::numbers::pi / 180;
  Sample views{{static_cast<int>(degrees.size()), side, side}};
  for (const double angle : in_radians(degrees)) {
    for (int pixel = 0; pixel < side * side; ++pixel) {
      const auto [row, column] = std::div(pixel, side);
      const double across = (column - 23.5) * std::cos(lean) + (row - 23.5) * std::sin(lean);
      const double along = (row - 23.5) * std::cos(lean) - (column - 23.5) * std::sin(lean);
      double sum = 0;
      for (const auto& [x, y, z, size] :
           {std::array{0., 0., 0., 6.}, {9, 4, -13, 2}, {-8, 6, 12, 2}, {3, -11, 2, 2}})
        sum += std::exp(
            -(std::pow(across - x * std::cos(angle) + y * std::sin(angle), 2) + std::pow(along - z, 2)) /
            (2 * size * size));
      views.pixels.push_back(static_cast<float>(sum));
    }
  }
  return views;
}

TEST_CASE("nothing is changed or said of sound scans, however noisy") {
  for (const double photons : {100.0, 20'000.0}) {
    for (const auto& degrees : {steps(0, 2, 90), steps(0, 4, 90), steps(0, 111.246, 90), steps(-60, 3, 41)}) {
      const Phantom sound{.rows = 20, .degrees = degrees};
      std::mt19937 random(1);
      const auto with_noise = [&](Sample sample) {
        for (float& value : sample.pixels) {
          const double mean = photons * (value - dark_counts) / (flat_counts - dark_counts);
          value = dark_counts +
                  static_cast<float>(mean + std::sqrt(mean + 4) * std::normal_distribution()(random));
        }
        return sample;
      };
      Setup setup = Setup(with_noise(sound.counts()), degrees)
                        .field("flat", with_noise(sound.field(10, flat_counts)))
                        .field("dark", with_noise(sound.field(4, dark_counts)))
                        .with("center", sound.center);
      const JobResult result = setup.run();
      CAPTURE(photons);
      CAPTURE(degrees[1]);
      CHECK(fmt::format("{}", fmt::join(result.warnings, "\n")) == "");
      setup.with("no-screening", true).with("no-despeckle", true).with("no-flat-drift", true);
      setup.with("axis-angle", 0.0).with("pad", "no"s).with("stitch", "no"s);
      CHECK((setup.run().volume.pixels == result.volume.pixels));
    }
  }
}

TEST_CASE("a whole turn about an axis near either edge is stitched") {
  for (const auto& [center, degrees] :
       {std::pair{55.5, steps(0, 1, 360)}, {7.5, steps(0, 400.0 / 371, 371)}}) {
    Setup setup(Phantom{64, 1, center, degrees, 48});
    const JobResult result = setup.run();
    CHECK(is_near(agreement_with(result, Setup(Phantom{112, 1, 55.5, degrees, 48}).run().volume), 0.995));
    REQUIRE(result.warnings.size() == 1);
    CHECK(result.warnings[0].find("stitched") != std::string::npos);
    const Sample trials = setup.with("center", fmt::format("{}:{}:1", center - 1, center + 1)).run().volume;
    CHECK(compare(trials.images({1, 2}).pixels, result.volume.pixels).correlation > 0.99);
    CHECK(setup.with("stitch", "no"s).run().volume.shape.columns == 64);
  }
  CHECK_REFUSED(Setup(phantom).with("stitch", "yes"s).run(), "all the way round");
}

TEST_CASE(
    "an object wider than the detector gets no bright rim, and the volume says that it has no exact scale") {
  Setup setup(Phantom{64, 1, 32, phantom.degrees, 56});
  const Sample whole = Setup(Phantom{128, 1, 64, phantom.degrees, 56}).run().volume;
  Sample middle{{1, 64, 64}};
  for (std::size_t row = 32; row < 96; ++row)
    std::copy_n(&whole.pixels[row * 128 + 32], 64, std::back_inserter(middle.pixels));
  const JobResult result = setup.run();
  const double padded = agreement_with(result, middle).correlation;
  CHECK(padded > 0.999);
  CHECK(result.warnings.at(0).find("no exact scale") != std::string::npos);
  CHECK(read_mrc_labels(*result.files().open("volume.mrc")).at(1).starts_with("Interior scan"));
  CHECK(agreement_with(setup.with("pad", "no"s).run(), middle).correlation < 0.995);
}

TEST_CASE("the centre of an interior scan in coarse steps is asked for, not guessed") {
  CHECK_REFUSED(Setup(Phantom{200, 1, 88.6, steps(0, 5, 36), 180}).run(), "give its column with --center");
}

TEST_CASE("a tilt series that was never aligned is refused") {
  const std::vector<double> degrees = steps(-60, 3, 41);
  Sample views = leaning_views(degrees, 0);
  CHECK_NOTHROW(Setup(views, degrees).run());
  std::mt19937 random(1);
  for (int view = 0; view < views.shape.images; ++view) {
    const auto image = image_of(views, view);
    const auto shift = static_cast<int>(random() % 3) * views.shape.columns + static_cast<int>(random() % 9);
    std::rotate(image.begin(), image.begin() + shift, image.end());
  }
  CHECK_REFUSED(Setup(views, degrees).run(), "the series is not aligned");
  CHECK_NOTHROW(Setup(views, degrees).with("no-screening", true).run());
}

TEST_CASE("transmission without a flat is known by the air at its edges") {
  for (const float air : {1.0F, 30'000.0F}) {
    Sample views = phantom.line_integrals();
    for (float& value : views.pixels) value = air * std::exp(-value);
    check_mended(Setup(views, phantom.degrees), "values", "integrals"s);
  }
  Sample interior = Phantom{64, 1, 32, phantom.degrees, 45}.line_integrals();
  for (float& value : interior.pixels) value = std::exp(-value);
  Setup setup(interior, phantom.degrees);
  CHECK_REFUSED(setup.run(), "--values transmission");
  CHECK(setup.with("values", "transmission"s).run().volume.pixels[32 * 64 + 32] > 0);
}

TEST_CASE("views that are blocked, blank or without the object are left out") {
  for (const float level : {dark_counts + 50, 0.0F, flat_counts}) {
    Sample views = phantom.counts();
    for (const int view : {0, 40, 41, 42, 43, 44, 45, 46, 47, 179})
      std::ranges::fill(image_of(views, view), level);
    check_mended(of_counts(views), "no-screening", true, 0.99);
    CHECK(of_counts(views).run().figures.at("center") == doctest::Approx(phantom.center).epsilon(0.01));
  }
}

TEST_CASE("darks with the shutter open, and flats with the sample in view, are left out") {
  Sample views = phantom.counts();
  Sample darks = phantom.field(5, dark_counts);
  std::ranges::fill(image_of(darks, 1), flat_counts);
  check_mended(of_counts(views).field("dark", darks), "no-screening", true);
  Sample flats = phantom.field(5, flat_counts);
  for (const int flat : {0, 1, 2}) std::ranges::copy(image_of(views, 0), image_of(flats, flat).begin());
  check_mended(of_counts(views).field("flat", flats), "no-screening", true);
}

TEST_CASE("saturated pixels are replaced in views, flats and darks") {
  constexpr float saturated = 65'535;
  Sample views = phantom.counts();
  for (int view = 0; view < 180; view += 9)
    image_of(views, view)[view / 3] = image_of(views, view)[view / 3 + 1] = saturated;
  check_mended(of_counts(views), "no-despeckle", true);
  CHECK(of_counts(views).run().figures.at("outlier_pixels") == 40);
  for (const auto& [option, level] : {std::pair{"flat", flat_counts}, {"dark", dark_counts}}) {
    Sample fields = phantom.field(8, level);
    image_of(fields, 2)[30] = saturated;
    check_mended(of_counts(phantom.counts()).field(option, fields), "no-despeckle", true);
  }
}

TEST_CASE("a drifting beam is interpolated between the flats from before and after") {
  const auto drifted = [](Sample sample, const std::vector<double>& times) {
    for (std::size_t pixel = 0; pixel < sample.pixels.size(); ++pixel) {
      const double gain = 1 + 0.2 * times[pixel / 128] * std::sin(0.3 * static_cast<double>(pixel % 64));
      sample.pixels[pixel] = dark_counts + static_cast<float>(gain * (sample.pixels[pixel] - dark_counts));
    }
    return sample;
  };
  const Sample views = drifted(phantom.counts(), steps(0.5 / 180, 1.0 / 180, 180));
  Sample frames = drifted(phantom.field(4, flat_counts), {0, 0, 1, 1});
  Setup setup = of_counts(views).field("flat", frames);
  check_mended(setup, "no-flat-drift", true, 0.9999);

  frames.pixels.insert(frames.pixels.begin() + 256, views.pixels.begin(), views.pixels.end());
  frames.shape.images = 184;
  std::vector<double> keys(184);
  keys[0] = keys[1] = keys[182] = keys[183] = 1;
  setup.files["s.nxs"] = Hdf5Builder()
                             .images("/entry/instrument/detector/data", frames)
                             .numbers("/entry/instrument/detector/image_key", keys)
                             .numbers("/entry/sample/rotation_angle", steps(-2, 1, 184))
                             .bytes();
  setup.params.erase("flat");
  check_mended(setup.with("scan", "s.nxs"s), "no-flat-drift", true, 0.9999);
}

TEST_CASE("corrections hold when the scan is regrouped for phase retrieval") {
  const Phantom offset{64, 40, 55.5, steps(0, 2, 180), 48};
  const auto retrieve = [&](const Sample& views, const Pool& pool) {
    Setup setup =
        of_counts(views, offset).with("paganin", 100.0).with("rings", true).with("center", offset.center);
    return setup.with("energy", 25.0).with("distance", 20.0).with("pixel-size", 1.0).run(pool);
  };
  Sample views = offset.counts();
  std::ranges::fill(image_of(views, 70), dark_counts + 50);
  std::ranges::fill(image_of(views, 20).subspan(30, 2), 1e6F);
  const JobResult result = retrieve(views, eager_pool(9, 70));
  CHECK(result.volume.shape == Shape{40, 112, 112});
  CHECK(is_near(agreement_with(result, retrieve(offset.counts(), {}).volume), 0.999));
}

TEST_CASE("a leaning axis is found and turned upright, whichever rows are asked for") {
  for (const auto& [degrees, lean] :
       {std::pair{steps(0, 2, 90), -4.0}, {steps(0, 4, 90), 2.5}, {steps(-60, 3, 41), 20.0}}) {
    const JobResult upright = Setup(leaning_views(degrees, 0), degrees).run();
    CHECK(upright.warnings.empty());
    Setup setup(leaning_views(degrees, lean), degrees);
    const JobResult result = setup.run();
    CHECK(std::abs(result.figures.at("axis_angle_degrees") - lean) < 0.3);
    CHECK(is_near(agreement_with(result, upright.volume, 9), 0.999));
    CHECK(compare(setup.with("rows", "9:10"s).run().volume.pixels, result.volume.images({9, 10}).pixels)
              .scale == doctest::Approx(1).epsilon(1e-5));
    CHECK(setup.with("axis-angle", 0.0).with("center", 23.5).run().warnings.empty());
  }
}

TEST_CASE("a lean is found in the narrow overlap of a whole turn about an offset axis") {
  const std::vector<double> degrees = steps(0, 6, 60);
  const Sample whole = leaning_views(degrees, 3);
  Sample part{{60, 48, 36}};
  for (std::size_t start = 0; start < whole.pixels.size(); start += 48)
    std::copy_n(&whole.pixels[start], 36, std::back_inserter(part.pixels));
  CHECK(std::abs(Setup(part, degrees).run().figures.at("axis_angle_degrees") - 3) < 0.3);
}

TEST_CASE(
    "a tilt series is turned as its label says, with the sign that the views show, unless it is aligned") {
  const std::vector<double> degrees = steps(-60, 3, 41);
  const Sample upright = Setup(leaning_views(degrees, 0), degrees).run().volume;
  for (const double lean : {85.3, -85.3, 0.0}) {
    Setup setup(leaning_views(degrees, lean), degrees);
    const std::string label = "Tilt axis angle = 85.3, binning = 1";
    setup.files["s.mrc"].replace(224 + 80, label.size(), label);
    const JobResult result = setup.run();
    CHECK(compare(result.volume.pixels, upright.pixels).correlation > 0.995);
    CHECK(result.warnings.size() == (lean == 0 ? 0 : 1));
    CHECK(read_mrc_labels(*result.files().open("volume.mrc")).at(1).starts_with("Views span 120 degrees"));
  }
}

}  // namespace
}  // namespace traygrid::fbp
