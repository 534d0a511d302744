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

TEST_CASE("a gap in the numbering draws a warning if the angles are spread evenly, but a stride does not") {
  Folder folder(phantom.counts(), 5);
  CHECK(folder.with_fields().run().warnings.empty());
  folder.files.erase("d/s7_20.tif");
  check_warns(folder, "jumps from s7_15.tif to s7_25.tif");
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
  check_warns(Folder().with("dark.tif", dark), "although it has darks");
  check_warns(Folder().with("dark.tif", dark).with("background.tif", flat), "ignored: d/background.tif");
  check_warns(Folder().with("flat.tif", flat).with("offset.tif", dark), "name it with --dark");
  Sample whole = phantom.counts();
  for (float& value : whole.pixels) value = std::round(value);
  check_warns(Folder(whole), "whole numbers");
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

TEST_CASE("unwritten views draw a warning") {
  check_warns(Folder().with_fields().with("s7_5.tif", blank), "8.3% of the projections' pixels");
  check_warns(Folder(phantom.line_integrals()).with("s7_11.tif", blank), "the last view is blank");
}

TEST_CASE("unlikely angles draw a warning") {
  Folder folder;
  folder.params["angles"] = "0:12.5"s;
  check_warns(folder, "read as degrees");
}

TEST_CASE("a folder with only a flat and a dark points to the projections below it") {
  Folder folder = Folder(Sample{{0, 1, 1}}).with_fields();
  CHECK_REFUSED(folder.with("tiffs/p1.tif", flat).run(), "perhaps d/tiffs");
}

}  // namespace
}  // namespace traygrid::fbp
