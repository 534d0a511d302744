// Whole jobs on folders that could be misread, since a plan sees only the files that were sent with its job.
#include <doctest/doctest.h>
#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "common/base/params.hpp"
#include "kernels/devices/device.hpp"
#include "tests/common/base/refusal.hpp"
#include "tests/kernels/fbp/phantom.hpp"
#include "tests/kernels/fbp/run_job.hpp"
#include "tests/kernels/formats/sample_files.hpp"
#include "tests/kernels/memory_files.hpp"

namespace traygrid::fbp {
namespace {

using namespace std::string_literals;

const Phantom phantom{.columns = 16, .center = 8, .degrees = steps(0, 15, 12), .radius = 6};
const Sample flat = phantom.field(1, flat_counts);
const Sample dark = phantom.field(1, dark_counts);
const Sample blank = phantom.field(1, 0);

struct Folder {
  explicit Folder(const Sample& views = phantom.counts(), int stride = 1) {
    for (int view = 0; view < views.shape.images; ++view) {
      with(fmt::format("s7_{}.tif", view * stride), views.images({view, view + 1}));
    }
  }

  Folder& with(const std::string& name, const Sample& images) {
    files["d/" + name] = tiff_bytes(images);
    return *this;
  }
  Folder& with_fields() { return with("flat.tif", flat).with("dark.tif", dark); }
  JobResult run() const { return run_job(params, files, *open_device(Backend::openmp, 0, 1)); }

  MemoryFiles files;
  Params params{{"scan", "d"s}, {"angles", "0:165"s}, {"center", 8.0}};
};

void check_warns(const Folder& folder, const std::string& words) {
  const std::string warnings = fmt::format("{}", fmt::join(folder.run().warnings, "\n"));
  CAPTURE(warnings);
  CHECK(warnings.find(words) != std::string::npos);
}

void check_volume(const Folder& folder) {
  CHECK((folder.run().volume.pixels == Folder().with_fields().run().volume.pixels));
}

TEST_CASE("a gap in the numbering is refused if the angles are spread evenly, but a stride does not") {
  Folder folder(phantom.counts(), 5);
  CHECK(folder.with_fields().run().warnings.empty());
  folder.files.erase("d/s7_20.tif");
  CHECK_REFUSED(folder.run(), "jumps from s7_15.tif to s7_25.tif");
  folder.files["angles"] = "0 15 30 45 75 90 105 120 135 150 165";
  folder.params["angles"] = "angles"s;
  CHECK(folder.run().warnings.empty());
}

TEST_CASE("averaged flats and darks, and those in subfolders, are recognised") {
  for (const auto& [flat_name, dark_name] :
       {std::pair{"flatavg.tif", "darkavg.tif"}, {"flats/f1.tif", "Dark/d1.tif"}}) {
    const Folder folder = Folder().with(flat_name, flat).with(dark_name, dark).with("overview.tif", blank);
    check_volume(folder);
    CHECK(folder.run().warnings.empty());
  }
}

TEST_CASE("what may be counts without their flat or dark draws a warning") {
  check_warns(Folder().with("dark.tif", dark), "taken for transmission");
  check_warns(Folder().with("dark.tif", dark).with("background.tif", flat), "ignored: d/background.tif");
  check_warns(Folder().with("flat.tif", flat).with("offset.tif", dark), "name it with --dark");
  Sample whole = phantom.counts();
  for (float& value : whole.pixels) value = std::round(value);
  check_warns(Folder(whole), "air at 20100");
}

TEST_CASE("line integrals may come with darks of zeros") {
  const JobResult result = Folder(phantom.line_integrals()).with("dark.tif", blank).run();
  CHECK(result.warnings.empty());
  CHECK(result.figures.at("darks") == 0);
}

TEST_CASE("blank flats and darks among others are left out") {
  const Folder flats = Folder().with_fields().with("flat1.tif", blank).with("flat2.tif", dark);
  check_warns(flats, "left out 2 of the 3 flats");
  check_volume(flats);
  const Folder darks = Folder().with_fields().with("dark1.tif", blank);
  check_warns(darks, "left out 1 of the 2 darks");
  check_volume(darks);
}

TEST_CASE("flats are refused if they are all blank, but not for a blank row") {
  CHECK_REFUSED(Folder().with("flat.tif", blank).with("dark.tif", blank).run(), "the flats are blank");
  Sample striped = flat;
  std::fill_n(&striped.pixels[phantom.columns], phantom.columns, 0);
  CHECK(Folder().with("flat.tif", striped).run().figures.at("flats") == 1);
}

TEST_CASE("unwritten views are left out") {
  check_warns(Folder().with_fields().with("s7_5.tif", blank), "left out 1 of the 12 views");
  check_warns(Folder(phantom.line_integrals()).with("s7_11.tif", blank), "(from 0: 11)");
}

TEST_CASE("unlikely angles draw a warning, and are refused if their unit is only a guess") {
  Folder folder;
  folder.params["angles"] = "0:12.5"s;
  check_warns(folder, "read as degrees");
  folder.params["angles"] = "angles"s;
  folder.files["angles"] = "0 1 2 3 4 5 6 7 8 9 10 11";
  CHECK_REFUSED(folder.run(), "to settle the unit");
  folder.files["angles"].insert(0, "angle (deg)\n");
  check_warns(folder, "read as degrees");
  folder.files["angles"] = fmt::format("angle (deg)\n{}", fmt::join(in_radians(phantom.degrees), "\n"));
  check_warns(folder, "so they were read as radians");
}

TEST_CASE("stacks of flats that are named for before and after the scan are used in that order") {
  Sample views = phantom.counts();
  for (std::size_t pixel = 0; pixel < views.pixels.size(); ++pixel) {
    const std::size_t view = pixel / views.shape.image_pixels();
    views.pixels[pixel] =
        (views.pixels[pixel] - dark_counts) * (1 - 0.2F * (static_cast<float>(view) + 0.5F) / 12);
  }
  const Folder folder = Folder(views)
                            .with("flat_before.tif", phantom.field(2, 20'000))
                            .with("flat_after.tif", phantom.field(2, 16'000));
  check_warns(folder, "drifted by 20.0%");
  CHECK(compare(folder.run().volume.pixels, Folder().with_fields().run().volume.pixels).correlation >
        0.99999);
}

TEST_CASE("files whose names hold an angle and a frame go with their angles, in whichever order those are") {
  const std::vector<double> golden = steps(0, 111.246, 12);
  const Sample views = Phantom{.columns = 16, .center = 8, .degrees = golden, .radius = 6}.counts();
  Folder plain(views);
  plain.with_fields().params["angles"] = "log"s;
  plain.files["log"] = fmt::format("angle (deg)\n{}", fmt::join(golden, "\n"));
  const auto named = [&](const char* pattern, double unit) {
    Folder folder = plain;
    for (int view = 0; view < 12; ++view) {
      folder.files.erase(fmt::format("d/s7_{}.tif", view));
      folder.with(fmt::format(fmt::runtime(pattern), std::fmod(golden[view], 180) * unit, view),
                  views.images({view, view + 1}));
    }
    return folder;
  };
  const auto check_as_plain = [&](const Folder& folder) {
    CHECK(compare(folder.run().volume.pixels, plain.run().volume.pixels).correlation > 0.9999);
  };
  check_as_plain(named("s_{0:.2f}_{1}.tif", 1));
  check_warns(named("s_{0:.2f}_{1}.tif", 1), "order of number 2");

  std::vector<double> sorted = golden;
  for (double& angle : sorted) angle = std::fmod(angle, 180);
  std::ranges::sort(sorted);
  Folder by_angle = named("s_{1}_{0:.2f}.tif", 1);
  by_angle.files["log"] = fmt::format("{}", fmt::join(sorted, "\n"));
  check_warns(by_angle, "order of number 2");

  Folder unclear = named("s_{0:.0f}_{1}.tif", 1000);
  CHECK_REFUSED(unclear.run(), "add --order 2");
  unclear.params["order"] = 2.0;
  check_as_plain(unclear);
}

TEST_CASE("a folder with only a flat and a dark points to the projections below it") {
  Folder folder = Folder(Sample{{0, 1, 1}}).with_fields();
  CHECK_REFUSED(folder.with("tiffs/p1.tif", flat).run(), "perhaps d/tiffs");
}

}  // namespace
}  // namespace traygrid::fbp
