// Scientific files, and the options of fbp.
#include <algorithm>
#include <cmath>

#include "kernels/apps/tomography/options.hpp"
#include "kernels/apps/tomography/progress.hpp"
#include "kernels/apps/tomography/scan/recording.hpp"
#include "kernels/formats/envelope.hpp"
#include "kernels/formats/mrc.hpp"
#include "kernels/formats/tiff.hpp"
#include "kernels/host/library.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/kernels/memory_files.hpp"

namespace traygrid::fuzz {
namespace {

constexpr Shape seed_shape{2, 3, 4};

std::string seed_file(const Envelope& envelope) {
  return bytes_of(envelope.header) + bytes_of(std::vector(seed_shape.pixels(), 1.5F)) +
         bytes_of(envelope.trailer);
}

void read_last_rows(const ImageStack& stack) {
  constexpr std::uint64_t most_pixels = 1 << 16;
  const Shape shape = stack.shape();
  assert(shape.images > 0 && shape.rows > 0 && shape.columns > 0);
  if (shape.pixels() <= most_pixels) stack.read_pixels({0, shape.images}, {shape.rows / 2, shape.rows});
}

void weigh(const fbp::AngleList& angles) {
  const std::vector<double> weights = fbp::view_weights(fbp::to_radians(angles));
  assert(std::ranges::all_of(weights, [](double weight) { return std::isfinite(weight) && weight >= 0; }));
  fbp::doubt_about(angles);
}

const Target mrc_files("mrc", {seed_file(mrc_envelope(seed_shape, 1, {}))}, [](std::string_view input) {
  MemoryFiles files;
  files["file"] = input;
  read_last_rows(*open_mrc(files, "file").stack);
});

const std::string tiff_seed = seed_file(tiff_envelope(seed_shape));

const Target tiff_files("tiff", {tiff_seed}, [](std::string_view input) {
  MemoryFiles files;
  files["file"] = input;
  read_last_rows(*open_tiffs(files, {"file"}));
});

const Target tiff_names("tiff-folder",
                        {"p_1.tif\np_2.tif\np_4.tif\nflat_1.tif\ndarks/a.TIFF",
                         "tilt_-7.5_1.tif\ntilt_+0.0_2.tif\noverview.tif"},
                        [](std::string_view input) {
                          MemoryFiles files;
                          while (!input.empty()) files["scan/" + take_line(input)] = tiff_seed;
                          assert(fbp::read_tiff_folder(files, "scan", {}).projections.stack);
                        });

const Target angle_files("angle-file",
                         {"0\n45.5\n90\n", "# view, angle (deg)\n1,0\n2,60\n3,120\n",
                          "n;theta [rad]\r\n1;0,5\r\n2;\"1,5\"\r\n", "[−60°, 0°, 6e1°]"},
                         [](std::string_view input) { weigh(fbp::parse_angle_file(input, "angles")); });

const Target angle_ranges("angle-range", {"0:180", "−60° : 6,5e1"}, [](std::string_view input) {
  if (const auto angles = fbp::parse_angle_range(input, 7)) weigh(*angles);
});

const Target fbp_options("fbp-options", {"hann\n1:2\n1.5", "ramp\n : \n0:3:0.5"}, [](std::string_view input) {
  MemoryFiles files;
  files["s"] = seed_file(mrc_envelope(seed_shape, 1, {}));
  const fbp::Scan scan{.projections = open_mrc(files, "s").stack, .detector = seed_shape};
  const Params given{{"scan", std::string("s")},
                     {"filter", take_line(input)},
                     {"rows", take_line(input)},
                     {"center", std::string(input)}};
  const Range rows = fbp::read_options(complete_params(built_in_app("fbp").traits.app, given), scan).rows;
  assert(0 <= rows.first && rows.first < rows.end && rows.end <= seed_shape.rows);
});

const Target fbp_states("fbp-progress", {"1 8 8 4 2 2 1 -1.5 1 1 4 0 63.5 128 0 1 1 12 "},
                        [](std::string_view input) {
                          try {
                            tg::detail::Archive(std::string(input)).read<fbp::Progress>();
                          } catch (const std::length_error& error) {
                            throw bad_input("{}", error.what());
                          }
                        });

}  // namespace
}  // namespace traygrid::fuzz
