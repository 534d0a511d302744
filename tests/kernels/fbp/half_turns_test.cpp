#include "kernels/apps/tomography/scan/half_turns.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "kernels/formats/mrc.hpp"
#include "tests/common/base/refusal.hpp"
#include "tests/kernels/fbp/setup.hpp"

namespace traygrid::fbp {
namespace {

using Turns = std::vector<Range>;

Turns half_turns_of(const std::vector<std::vector<double>>& runs) {
  std::vector<double> degrees;
  for (const std::vector<double>& run : runs) std::ranges::copy(run, std::back_inserter(degrees));
  return find_half_turns(in_radians(degrees), "s.h5");
}

TEST_CASE("half turns are found however the angles go on") {
  const Turns three{{0, 90}, {90, 180}, {180, 270}};
  CHECK(half_turns_of({steps(10, 2, 270)}) == three);
  CHECK(half_turns_of({steps(0, -2, 271)}) == three);
  CHECK(half_turns_of({steps(0, 2, 180), steps(0, 2, 120)}) == three);
  CHECK(half_turns_of({steps(0, 2, 90), steps(0, 2, 90), steps(0, 2, 90)}) == three);
  CHECK(half_turns_of({steps(0, 2, 90), steps(180, -2, 90), steps(0, 2, 90)}) == three);
  CHECK(half_turns_of({steps(0, 2, 90), steps(270, 2, 90), steps(900, 2, 90)}) == three);
  CHECK(half_turns_of({steps(0, 2, 91), steps(0, 2, 91)}) == Turns{{0, 90}, {91, 181}});
  CHECK(half_turns_of({steps(0, 0.7, 1029)}) == Turns{{0, 257}, {257, 515}, {515, 772}, {772, 1029}});
  std::vector<double> shaky = steps(0, 2, 270);
  for (double& angle : shaky) angle += 0.2 * std::sin(angle);
  CHECK(half_turns_of({shaky}) == three);
  CHECK_REFUSED(half_turns_of({steps(-60, 2, 61)}), "only 0 of the 61 views of s.h5");
  CHECK_REFUSED(half_turns_of({steps(0, 111.246, 200)}), "go round in order");
}

TEST_CASE("each volume of a series is what its half turn would give alone") {
  const Phantom phantom{.rows = 2, .degrees = steps(0, 4, 9 * 45 + 20)};
  Sample views = phantom.line_integrals();
  const std::size_t half_turn_pixels = 45 * views.shape.image_pixels();
  for (std::size_t i = 0; i < views.pixels.size(); ++i) {
    const std::size_t turns_before = i / half_turn_pixels;
    views.pixels[i] *= static_cast<float>(1 + turns_before);
  }
  Setup setup(views, phantom.degrees);
  const auto device = open_device(Backend::serial, 0, 1);
  const AppResult series = run_app("fbp", setup.with("series", true).params, setup.files, *device);
  CHECK(series.outputs.size() == 2 * 9);
  CHECK(series.warnings == std::vector<std::string>{
                               "0001: 20 of the 425 views make up no whole half turn, and are in no volume"});
  for (const int number : {1, 2, 9}) {
    const JobResult alone =
        Setup(views.images({45 * number - 45, 45 * number}), steps(180.0 * (number - 1), 4, 45)).run();
    const std::string folder = fmt::format("000{}/", number);
    CHECK((read_all(*open_mrc(series.files(), folder + "volume.mrc").stack).pixels == alone.volume.pixels));
    CHECK(series.figures.at(folder + "views") == 45);
  }

  setup.files["t.mrc"] = mrc_bytes(views.images({0, 90}));
  setup.files["t.tlt"] = fmt::format("{}", fmt::join(steps(0, 4, 90), "\n"));
  setup.with("scan", std::vector<std::string>{"t.mrc", "s.mrc"}).with("method", std::string("cgls"));
  const AppResult both = run_app("fbp", setup.params, setup.files, *device);
  CHECK(both.outputs.size() == 4 * (2 + 9));
  CHECK((both.outputs.at("t/0002/volume.mrc") == both.outputs.at("s/0002/volume.mrc")));
}

TEST_CASE("a half turn that shows nothing takes the others' centre") {
  const Phantom phantom{.rows = 1, .degrees = steps(0, 2, 270)};
  Sample views = phantom.line_integrals();
  std::fill_n(views.pixels.begin(), 90 * phantom.columns, 0.0F);
  Setup setup(views, phantom.degrees);
  setup.with("series", true).with("values", std::string("integrals"));
  const AppResult series = run_app("fbp", setup.params, setup.files, *open_device(Backend::serial, 0, 1));
  CHECK(std::abs(series.figures.at("0001/center") - phantom.center) < 0.2);
  CHECK(series.warnings.back().ends_with("taken from the other half turns"));
}

TEST_CASE("half turns about an offset axis are refused") {
  Setup setup(Phantom{.columns = 48, .rows = 1, .center = 8.3, .degrees = steps(0, 3, 120), .radius = 32});
  setup.with("series", true).with("center", 8.3);
  CHECK_REFUSED(setup.run(), "leave out --series to have whole turns stitched");
}

}  // namespace
}  // namespace traygrid::fbp
