#include "kernels/apps/tomography/scan/scan.hpp"

#include <algorithm>

#include "tests/common/base/refusal.hpp"
#include "tests/kernels/fbp/phantom.hpp"
#include "tests/kernels/formats/sample_files.hpp"
#include "tests/kernels/memory_files.hpp"

namespace traygrid::fbp {
namespace {

using namespace std::string_literals;

const Phantom phantom{.columns = 16, .center = 8, .degrees = steps(0, 15, 12), .radius = 6};
const Sample counts = phantom.counts();
const Sample flats = phantom.field(2, flat_counts);
const Sample darks = phantom.field(1, dark_counts);

void check_scan(const Params& params, const Files& files, std::size_t file_count) {
  const Scan scan = open_scan(params, files);
  CHECK(holds(*scan.projections, counts));
  REQUIRE((scan.flats && scan.darks));
  CHECK(read_all(*scan.flats).pixels == flats.pixels);
  CHECK(read_all(*scan.darks).pixels == darks.pixels);
  CHECK(scan.angles.at(3) == doctest::Approx(in_radians({45})[0]));
  CHECK(scan.files.size() == file_count);
}

// One file for each image, with "{}" in `pattern` for its number.
void add_series(MemoryFiles& files, const std::string& pattern, const Sample& sample, double first = 0,
                double step = 1) {
  for (int image = 0; image < sample.shape.images; ++image) {
    files[fmt::format(fmt::runtime(pattern), first + image * step)] =
        tiff_bytes(sample.images({image, image + 1}));
  }
}

Params folder_job() { return {{"scan", "d"s}, {"angles", "0:165"s}}; }

TEST_CASE("Data Exchange gives projections, flats, darks and angles") {
  MemoryFiles files;
  files["s.h5"] = Hdf5Builder()
                      .images("/exchange/data", counts)
                      .images("/exchange/data_white", flats)
                      .link("/exchange/data_dark", "dark.h5", "/data")
                      .numbers("/exchange/theta", in_radians(phantom.degrees))
                      .bytes();
  files["dark.h5"] = Hdf5Builder().images("/data", darks).bytes();
  check_scan({{"scan", "s.h5"s}}, files, 2);
}

TEST_CASE("NXtomo frames are sorted by their keys") {
  const Sample junk = phantom.field(1, -1);
  Sample frames{{16, phantom.rows, phantom.columns}};
  for (const Sample& part : {darks, flats.images({0, 1}), counts.images({0, 2}), junk, counts.images({2, 12}),
                             flats.images({1, 2})}) {
    std::ranges::copy(part.pixels, std::back_inserter(frames.pixels));
  }
  MemoryFiles files;
  files["s.nxs"] =
      Hdf5Builder()
          .images("/e/tomo/instrument/detector/data", frames)
          .numbers("/e/tomo/instrument/detector/image_key", {2, 1, 0, 0, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1})
          .numbers("/e/tomo/sample/rotation_angle",
                   {0, 0, 0, 15, 9, 30, 45, 60, 75, 90, 105, 120, 135, 150, 165, 0})
          .bytes();
  check_scan({{"scan", "s.nxs"s}}, files, 1);
}

TEST_CASE("datasets are found wherever they lie, past an idle link that dangles, or else by their paths") {
  MemoryFiles files;
  Hdf5Builder builder;
  builder.images("/e/imaging/frames", counts)
      .images("/e/flat/data", flats)
      .images("/e/imaging/darks", darks)
      .numbers("/e/stage/theta", phantom.degrees)
      .numbers("/e/stage/readback", phantom.degrees)
      .link("/e/aux/data", "encoder.h5", "/x");
  files["s.h5"] = builder.bytes();
  check_scan({{"scan", "s.h5"s}}, files, 1);

  files["s.h5"] = builder.images("/other/frames", flats).bytes();
  CHECK_REFUSED(open_scan({{"scan", "s.h5"s}}, files), "name one, as in s.h5:/other/frames");
  CHECK_REFUSED(open_scan({{"scan", "s.h5:/f"s}}, files), "has no dataset or group /f");
  check_scan({{"scan", "s.h5:/e"s}}, files, 1);
  files["dark.h5"] = Hdf5Builder().images("/tomo/data", darks).bytes();
  check_scan({{"scan", "s.h5:/e/imaging/frames"s},
              {"flat", "s.h5:/other/frames"s},
              {"dark", "dark.h5"s},
              {"angles", "s.h5:/e/stage/readback"s}},
             files, 2);
}

TEST_CASE("a folder is read in the order of its numbers, with its flats and darks and without its clutter") {
  for (const auto& [first, step] : {std::pair{1.0, 1.0}, {-7.5, 1.25}}) {
    MemoryFiles files;
    add_series(files, "d/dark_chocolate_{}.TIF", counts, first, step);
    add_series(files, "d/dark_chocolate_FlatField{}.tiff", flats);
    add_series(files, "d/dark_chocolate_dark.tif", darks);
    for (const char* clutter : {"d/._dark_chocolate_1.TIF", "d/Thumbs.db", "d/log_1.txt", "d/overview.tif"})
      files[clutter] = "?";
    check_scan(folder_job(), files, 15);
  }
}

TEST_CASE("flats and darks may be named by options, even among the projections") {
  MemoryFiles files;
  add_series(files, "d/p{}.tif", counts);
  add_series(files, "d/p99.tif", darks);
  add_series(files, "open/i{}.tif", flats);
  Params params = folder_job();
  params.insert({{"flat", "open"s}, {"dark", "./d/p99.tif"s}});
  check_scan(params, files, 15);
}

TEST_CASE("a file whose place in the folder is unclear is named") {
  MemoryFiles files;
  add_series(files, "d/p{}.tif", counts);
  files["d/p3 copy.tif"] = files["d/p3.tif"];
  CHECK_REFUSED(open_scan(folder_job(), files), "d/p3 copy.tif is named unlike the projections");
  files.erase("d/p3 copy.tif");
  files["d/p03.tif"] = files["d/p3.tif"];
  CHECK_REFUSED(open_scan(folder_job(), files), "d/p03.tif and d/p3.tif have the same number");
}

TEST_CASE("a lone TIFF is a sinogram, and each row of its flat is one exposure") {
  MemoryFiles files;
  files["s.tif"] = tiff_bytes(counting_sample({1, 12, 16}));
  files["flat.tif"] = tiff_bytes(flats.part({0, 1}, {0, 2}));
  const Scan scan = open_scan({{"scan", "s.tif"s}, {"flat", "flat.tif"s}, {"angles", "0:165"s}}, files);
  CHECK(scan.projections->shape() == Shape{12, 1, 16});
  CHECK(scan.flats->shape() == Shape{2, 1, 16});
}

TEST_CASE("a tilt series takes the angles beside it") {
  MemoryFiles files;
  files["d/t.st"] = mrc_bytes(counts.images({0, 3}));
  CHECK_REFUSED(open_scan({{"scan", "d/t.st"s}}, files), "put them in d/t.tlt");
  files["d/t.tlt"] = "-30\n0\n30\n";
  const Scan scan = open_scan({{"scan", "d/t.st"s}}, files);
  CHECK(scan.files == std::vector{"d/t.st"s, "d/t.tlt"s});
  CHECK(scan.setting.pixel_um == 2.5e-4);
}

TEST_CASE("inputs that do not fit together are refused with the way out") {
  MemoryFiles files;
  files["s.tif"] = tiff_bytes(counts);
  files["small.tif"] = tiff_bytes(flats.part({0, 1}, {0, 2}));
  files["wide.mrc"] = mrc_bytes(counting_sample({2, 1, 20'000}));
  files["other.h5"] = Hdf5Builder().numbers("/x", {1}).bytes();
  files["notes.txt"] = "notes";
  const auto open = [&](Params params) {
    params.insert({{"scan", "s.tif"s}, {"angles", "0:165"s}});
    return open_scan(params, files);
  };
  CHECK_REFUSED(open_scan({{"scan", "s.tif"s}}, files), "an even half turn is 0:165");
  CHECK_REFUSED(open({{"angles", "absent.txt"s}}), "absent.txt is neither a file nor FIRST:LAST");
  CHECK_REFUSED(open({{"flat", "small.tif"s}}), "the flat in small.tif is 16 x 2");
  CHECK_REFUSED(open({{"dark", "s.tif"s}}), "--dark needs --flat");
  CHECK_REFUSED(open({{"scan", "wide.mrc"s}}), "16384 columns");
  CHECK_REFUSED(open({{"scan", "other.h5"s}}), "other.h5 holds no scan");
  CHECK_REFUSED(open({{"scan", "notes.txt"s}}), "not an HDF5, TIFF or MRC file");
}

}  // namespace
}  // namespace traygrid::fbp
