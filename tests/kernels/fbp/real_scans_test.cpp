#include <algorithm>
#include <cmath>

#include "kernels/formats/mrc.hpp"
#include "kernels/formats/tiff.hpp"
#include "kernels/host/local_files.hpp"
#include "tests/common/base/refusal.hpp"
#include "tests/kernels/devices/device_under_test.hpp"
#include "tests/kernels/fbp/phantom.hpp"
#include "tests/kernels/fbp/run_job.hpp"
#include "tests/kernels/reference_data.hpp"

namespace traygrid::fbp {
namespace {

const std::string tomo = reference_folder + "tomo/";

JobResult run(const Params& params) { return run_job(params, LocalFiles(), *open_device_under_test()); }

// The reference slice may be cropped about the middle.
void check_slice(const Sample& volume, int section, const std::string& reference_name) {
  const Sample reference = read_all(*open_tiffs(LocalFiles(), {tomo + reference_name}));
  const int side = reference.shape.columns;
  const int margin = (volume.shape.columns - side) / 2;
  std::vector<float> slice;
  for (const Range row : split({margin, margin + side}, 1)) {
    std::copy_n(volume.part({section, section + 1}, row).pixels.begin() + margin, side,
                std::back_inserter(slice));
  }
  const Agreement agreement = compare_slices(slice, reference.pixels, 0.4 * volume.shape.columns);
  CHECK(agreement.correlation >= 0.99);
  CHECK(std::abs(agreement.scale - 1) <= 0.02);
}

// Runs the job unaided, and then at the known centre.
JobResult run_at(Params params, double center) {
  CHECK(std::abs(run(params).figures.at("center") - center) <= 1);
  params["center"] = center;
  JobResult result = run(params);
  CHECK(result.warnings.empty());
  CHECK(std::ranges::all_of(result.volume.pixels, [](float value) { return std::isfinite(value); }));
  return result;
}

TEST_CASE("a tooth in Data Exchange matches its reference slice" * needs_reference_data()) {
  check_slice(run_at({{"scan", tomo + "tooth.h5"}}, 295.5).volume, 0, "tooth_row0_fbp.tif");
}

TEST_CASE("a pin in a folder of TIFFs matches its reference slice" * needs_reference_data()) {
  const JobResult result = run_at({{"scan", tomo + "diamond/tiffs"},
                                   {"flat", tomo + "diamond/flat_00001.tiff"},
                                   {"dark", tomo + "diamond/dark_00001.tiff"},
                                   {"angles", tomo + "diamond/angles_91.txt"}},
                                  85.75);
  check_slice(result.volume, 90, "diamond_row90_fbp.tif");
  CHECK(result.figures.at("clamped_pixels") == 91);  // One dead pixel in each view.
}

TEST_CASE("the same pin in NXtomo matches it too" * needs_reference_data()) {
  check_slice(run_at({{"scan", tomo + "diamond_rows84-95.nxs"}}, 85.75).volume, 6, "diamond_row90_fbp.tif");
}

TEST_CASE("a tilt series gives back its ribosome" * needs_reference_data()) {
  const Sample map = read_all(*open_mrc(LocalFiles(), reference_folder + "cryoem/ribosome_48.mrc").stack);
  std::vector<float> by_y;
  for (const Range y : split({0, 48}, 1))
    std::ranges::copy(map.part({0, 48}, y).pixels, std::back_inserter(by_y));
  CHECK(compare(run_at({{"scan", tomo + "ribosome_tilt.mrc"}}, 24).volume.pixels, by_y).correlation >= 0.82);
  // The map has negative values, so the iterative methods must lift their bound.
  const Params iterative{
      {"scan", tomo + "ribosome_tilt.mrc"}, {"center", 24.0}, {"method", std::string("cgls")}};
  CHECK(compare(run(iterative).volume.pixels, by_y).correlation >= 0.84);
}

TEST_CASE("the Fourier method matches the reference slices too" * needs_reference_data()) {
  const std::string fourier = "fourier";
  check_slice(run({{"scan", tomo + "tooth.h5"}, {"center", 295.5}, {"method", fourier}}).volume, 0,
              "tooth_row0_fbp.tif");
  check_slice(run({{"scan", tomo + "diamond_rows84-95.nxs"}, {"center", 85.75}, {"method", fourier}}).volume,
              6, "diamond_row90_fbp.tif");
}

TEST_CASE("the beamline's options give on this path what they give on one core" * needs_reference_data()) {
  Params params{{"scan", tomo + "tooth.h5"},
                {"center", std::string("294:297:1.5")},
                {"bin", 2.0},
                {"rings", true},
                {"paganin", 200.0},
                {"energy", 25.0},
                {"distance", 50.0},
                {"pixel-size", 3.2}};
  const Sample expected = run_job(params, LocalFiles(), *open_device(Backend::serial, 0, 1)).volume;
  const Agreement agreement = compare(run(params).volume.pixels, expected.pixels);
  CHECK(agreement.correlation > 0.9999);
  CHECK(std::abs(agreement.scale - 1) < 1e-3);
}

TEST_CASE("real scans that cannot be reconstructed say why" * needs_reference_data()) {
  CHECK_REFUSED(run({{"scan", tomo + "24888.nxs"}}), "pco1-24888.hdf, which is missing");
  CHECK_REFUSED(run({{"scan", tomo + "diamond"}}), "diamond/tiffs");
  const Params too_many_angles{{"scan", tomo + "diamond/tiffs"}, {"angles", tomo + "diamond/angles.txt"}};
  CHECK_REFUSED(run(too_many_angles), "has 111 angles");
  CHECK_REFUSED(run(too_many_angles), "has 91 projections");
}

}  // namespace
}  // namespace traygrid::fbp
