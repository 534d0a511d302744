#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/devices/device.hpp"
#include "tests/common/base/refusal.hpp"
#include "tests/kernels/fbp/phantom.hpp"
#include "tests/kernels/fbp/setup.hpp"
#include "tests/kernels/formats/sample_files.hpp"
#include "tests/kernels/memory_files.hpp"

namespace traygrid::fbp {
namespace {

using namespace std::string_literals;

void check_same_slice(const JobResult& result, const JobResult& reference, double correlation) {
  const Agreement agreement =
      compare_slices(result.volume.images({0, 1}).pixels, reference.volume.images({0, 1}).pixels, 25);
  CHECK(agreement.correlation > correlation);
  CHECK(agreement.scale == doctest::Approx(1).epsilon(0.005));
}

TEST_CASE("counts become attenuation per pixel, in the right place") {
  const Phantom phantom;
  const JobResult result = Setup(phantom.counts(), phantom.degrees)
                               .field("flat", phantom.field(3, flat_counts))
                               .field("dark", phantom.field(2, dark_counts))
                               .run();
  REQUIRE(result.volume.shape == Shape{3, 64, 64});
  const int in_rod = (32 + 7) * 64 + 32 + 10;
  CHECK(result.volume.pixels[in_rod] * phantom.radius == doctest::Approx(1).epsilon(0.02));
  CHECK(result.figures.at("center") == doctest::Approx(phantom.center).epsilon(0.005));
  CHECK(result.figures.at("clamped_pixels") == 0);
  CHECK(result.outputs.at("preview.png").starts_with("\x89PNG"));
}

TEST_CASE("however the views cover the turn, the slice and its scale are the same") {
  const JobResult reference = Setup(Phantom{.degrees = steps(0, 1, 180)}).run();
  std::vector<double> uneven = steps(0, 0.5, 120);
  std::ranges::copy(steps(60, 2, 60), std::back_inserter(uneven));
  for (const auto& degrees : {steps(0, 2, 90), steps(0, 1, 181), steps(0, 2, 180), steps(0, 2, 181),
                              steps(90, -1, 180), steps(0, 111.246, 150), uneven}) {
    CAPTURE(degrees[1]);
    const Phantom phantom{.degrees = degrees};
    check_same_slice(Setup(phantom).run(), reference, 0.99);
  }
  const Phantom phantom{.degrees = steps(0, 1, 180)};
  check_same_slice(Setup(phantom.line_integrals(), in_radians(phantom.degrees)).run(), reference, 0.99999);
}

TEST_CASE("unusable pixels are counted and bridged") {
  const Phantom phantom;
  Sample counts = phantom.counts();
  Sample flat = phantom.field(1, flat_counts);
  flat.pixels[20] = dark_counts;
  counts.pixels[30] = dark_counts - 5;
  counts.pixels[40] = std::numeric_limits<float>::quiet_NaN();
  counts.pixels[63] = std::numeric_limits<float>::infinity();
  const JobResult result =
      Setup(counts, phantom.degrees).field("flat", flat).field("dark", phantom.field(1, dark_counts)).run();
  CHECK(result.figures.at("clamped_pixels") == 90 + 3);
  check_same_slice(result, Setup(phantom).run(), 0.995);
}

TEST_CASE("a flat that equals the dark gives zeros, and no centre is made up for it") {
  const Phantom phantom;
  const Sample dark = phantom.field(1, dark_counts);
  Setup setup = Setup(phantom.counts(), phantom.degrees).field("flat", dark).field("dark", dark);
  CHECK_REFUSED(setup.run(), "give its column with --center");
  const JobResult result = setup.with("center", 32.0).run();
  CHECK(std::ranges::count(result.volume.pixels, 0) == result.volume.pixels.size());
  CHECK(result.figures.at("clamped_pixels") == 90 * 3 * 64);
  CHECK(result.warnings.size() == 1);
}

TEST_CASE("the centre is found from the few rows that show the object") {
  const Phantom phantom{.rows = 50, .center = 36.5};
  Sample views = phantom.line_integrals();
  for (std::size_t pixel = 0; pixel < views.pixels.size(); ++pixel) {
    if (pixel / 64 % 50 != 47) views.pixels[pixel] = 0;
  }
  CHECK(Setup(views, phantom.degrees).with("rows", "0:1"s).run().figures.at("center") ==
        doctest::Approx(36.5).epsilon(0.005));
}

TEST_CASE("the results depend neither on the pool nor on which rows are asked for") {
  Setup setup(Phantom{.columns = 16, .rows = 600, .center = 8, .degrees = steps(0, 10, 18), .radius = 6});
  const JobResult alone = setup.run();
  const JobResult shared = setup.run(eager_pool(9, 70));
  CHECK(alone.packs != shared.packs);
  CHECK((alone.outputs == shared.outputs));
  const JobResult some = setup.with("rows", "101:104"s).run();
  CHECK(compare(some.volume.pixels, alone.volume.images({101, 104}).pixels).scale ==
        doctest::Approx(1).epsilon(1e-5));
}

TEST_CASE("a smoothing filter lowers the peaks") {
  Setup setup{Phantom{}};
  const float sharp = std::ranges::max(setup.run().volume.pixels);
  CHECK(std::ranges::max(setup.with("filter", "parzen"s).run().volume.pixels) < 0.95 * sharp);
}

TEST_CASE("options that do not suit the scan are refused") {
  const Phantom phantom;
  for (const std::string rows : {"0:4", "2:2", "-1:2", "1", "a:b"}) {
    CHECK_REFUSED(Setup(phantom).with("rows", rows).run(), "all are 0:3");
  }
  CHECK_REFUSED(Setup(phantom).with("center", 64.0).run(), "off the detector");
  CHECK_REFUSED(Setup(phantom)
                    .field("flat", phantom.field(1, dark_counts))
                    .field("dark", phantom.field(1, flat_counts))
                    .run(),
                "swapped");
}

}  // namespace
}  // namespace traygrid::fbp
