// Whole jobs on images and references that have the flaws of real ones.
#include <doctest/doctest.h>

#include <functional>

#include "common/base/text.hpp"
#include "kernels/apps/cryoem/maps/resampling.hpp"
#include "kernels/apps/cryoem/maps/symmetry_axes.hpp"
#include "kernels/apps/cryoem/particles/symmetry.hpp"
#include "kernels/apps/cryoem/simulate/phantom.hpp"
#include "kernels/devices/fft.hpp"
#include "kernels/formats/envelope.hpp"
#include "kernels/formats/statistics.hpp"
#include "tests/common/base/refusal.hpp"
#include "tests/kernels/cryoem/project.hpp"

namespace traygrid::cryoem {
namespace {

using namespace std::string_literals;

constexpr Box usual_box{24, 5};

std::string map_file(const Map& map, const Box& box) {
  return bytes_of(mrc_envelope({box.size, box.size, box.size}, box.pixel_angstroms, {}).header) +
         bytes_of(map);
}

bool mentions(const AppResult& result, std::string_view words) {
  return std::ranges::any_of(result.warnings,
                             [&](const std::string& line) { return line.find(words) != std::string::npos; });
}

// Multiplies the image's spectrum by `gain` of the CTF.
void filter(std::span<float> image, const Ctf& ctf, float (*gain)(float)) {
  constexpr int side = usual_box.size;
  Fft<float> fft(side, side);
  const auto values = fft.values();
  const auto transform = [&](void (Fft<float>::*pass)()) {
    for (int axis = 0; axis < 2; ++axis) {
      (fft.*pass)();
      const std::vector before(values.begin(), values.end());
      for (int i = 0; i < side * side; ++i) values[i] = before[i % side * side + i / side];
    }
  };
  const auto frequency = [](int index) {
    return static_cast<float>(2 * index < side ? index : index - side);
  };
  std::ranges::copy(image, values.begin());
  transform(&Fft<float>::forward);
  for (int i = 0; i < side * side; ++i)
    values[i] *= gain(ctf.at(frequency(i % side), frequency(i / side))) / (side * side);
  transform(&Fft<float>::backward);
  for (int i = 0; i < side * side; ++i) image[i] = values[i].real();
}

struct Flawed : Project {
  Flawed() { make({}); }

  void make(Params params) {
    params.insert({{"box", 24.0}, {"pixel", 5.0}, {"particles", 120.0}, {"per-stack", 60.0}, {"snr", 1.0}});
    simulate(params);
    noise = static_cast<float>(
        Statistics::of(voxels_of(files, "Particles/stack_00001.mrcs")).standard_deviation());
  }

  void change_images(const std::function<void(std::span<float>, const Particle&)>& change) {
    const Dataset dataset = read_particle_file(files, "particles.star").dataset;
    for (const Particle& particle : dataset.particles) {
      const Stack& stack = dataset.stacks[particle.stack];
      std::vector<float> image =
          open_mrc(files, stack.name)
              .stack->read_pixels({particle.image, particle.image + 1}, {0, stack.box});
      change(image, particle);
      files[stack.name].replace(stack.header_bytes + particle.image * stack.image_bytes, stack.image_bytes,
                                bytes_of(image));
    }
  }

  void change_star(const std::string& from, const std::string& to) {
    files["particles.star"] = replace_all(files["particles.star"], from, to);
  }

  void set_flag(const std::string& label) {
    change_star("Dimensionality #8\n", "Dimensionality #8\n_" + label + " #9\n");
    change_star(" 24 2\n", " 24 2 1\n");
  }

  // The flawed images must give nearly the map of the clean ones, and a line that has these words.
  void check_mended(const std::function<void()>& spoil, std::string_view words, const Params& params = {}) {
    CHECK(run("reconstruct", params).warnings.empty());
    const double clean = map_correlation();
    spoil();
    const AppResult result = run("reconstruct", params, three_workers);
    CHECK(map_correlation() > clean - 0.03);
    CHECK(result.warnings.size() == 1);
    CHECK(mentions(result, words));
  }

  void check_can_be_turned_off(const Params& params) {
    const double mended = map_correlation();
    CHECK(run("reconstruct", params).warnings.empty());
    CHECK(map_correlation() < mended - 0.05);
  }

  AppResult refine(Params params) {
    params.insert(
        {{"reference", "true_map.mrc"s}, {"iterations", 2.0}, {"angle-step", 15.0}, {"max-shift", 1.0}});
    return run("refine", params);
  }

  void replace_by_noise() {
    change_images([](std::span<float> image, const Particle& particle) {
      std::ranges::fill(image, 0.0F);
      Dice(7, particle.row).add_noise(image, 1);
    });
  }

  float noise = 0;
};

TEST_CASE_FIXTURE(Flawed, "clean images are left as they are, however faint or strong their noise") {
  for (const double snr : {0.02, 1e9}) {
    make({{"snr", snr}});
    CHECK(run("reconstruct", {}).warnings.empty());
    const auto prepared = voxels_of(files, "map.mrc");
    run("reconstruct", {{"contrast", "white"s}, {"no-normalise", true}, {"no-outlier-removal", true}});
    // A GPU adds in no fixed order.
    CHECK(oracle::relative_error(prepared, voxels_of(files, "map.mrc")) < 1e-4);
  }
}

TEST_CASE_FIXTURE(Flawed, "black particles are inverted") {
  check_mended(
      [&] {
        change_images([](auto image, const Particle&) {
          for (float& pixel : image) pixel = -pixel;
        });
      },
      "black");
  check_can_be_turned_off({{"contrast", "white"s}});
}

TEST_CASE_FIXTURE(Flawed, "a background is subtracted, flat or sloping") {
  for (const float slope : {0.0F, 0.3F}) {
    make({});
    const auto add_background = [&](std::span<float> image, const Particle&) {
      for (int i = 0; float& pixel : image)
        pixel += noise * (50 + slope * static_cast<float>(i++ % usual_box.size));
    };
    const Params params = slope == 0 ? Params{{"method", "sirt"s}, {"iterations", 3.0}} : Params{};
    check_mended([&] { change_images(add_background); }, slope == 0 ? "not zero" : "slopes", params);
    check_can_be_turned_off({{"no-normalise", true}});
  }
}

TEST_CASE_FIXTURE(Flawed, "images of another scale are brought to the others', be they many or one") {
  for (const int count : {40, 1}) {
    make({});
    const auto scale = [&](std::span<float> image, const Particle& particle) {
      for (float& pixel : image) pixel *= particle.row < count ? 100 : 1;
    };
    check_mended([&] { change_images(scale); }, "scale");
    check_can_be_turned_off({{"no-normalise", true}});
  }
}

TEST_CASE_FIXTURE(Flawed, "hot pixels are replaced and counted, singly or in clusters") {
  const auto heat = [&](std::span<float> image, const Particle& particle) {
    if (particle.row == 5) image[300] = 5000 * noise;
    if (particle.row == 99) image[100] = image[101] = image[124] = image[125] = -50 * noise;
  };
  check_mended([&] { change_images(heat); }, "5 hot or dead pixels");
  check_can_be_turned_off({{"no-outlier-removal", true}, {"no-normalise", true}});
  CHECK(run("reconstruct", {{"method", "art"s}, {"iterations", 2.0}}).figures.at("outlier_pixels") == 5);
  CHECK(refine({{"iterations", 1.0}}).figures.at("outlier_pixels") == 5);
}

TEST_CASE_FIXTURE(Flawed, "phase-flipped images give the map of the plain ones") {
  const auto flip = [&] {
    change_images([](auto image, const Particle& each) {
      filter(image, each.ctf, [](float ctf) { return std::copysign(1.0F, ctf); });
    });
    set_flag("rlnCtfDataArePhaseFlipped");
  };
  check_mended(flip, "phase-flipped");
}

TEST_CASE_FIXTURE(Flawed, "premultiplied images give the map of the plain ones") {
  const auto multiply = [&] {
    change_images(
        [](auto image, const Particle& each) { filter(image, each.ctf, [](float ctf) { return ctf; }); });
    set_flag("rlnCtfDataAreCtfPremultiplied");
  };
  check_mended(multiply, "premultiplied");
}

TEST_CASE_FIXTURE(Flawed, "an optics group of another pixel size and box joins the first") {
  const auto add_group = [&] {
    const Params finer{{"map", "true_map.mrc"s}, {"box", 36.0}, {"pixel", 4.0},
                       {"particles", 100.0},     {"snr", 0.5},  {"seed", 2.0}};
    const auto other = run_app("simulate", finer, files, *device).outputs;
    files["other.mrcs"] = other.at("Particles/stack_00001.mrcs");
    std::string rows = other.at("particles.star");
    rows = replace_all(rows.substr(rows.find("000001@")), "Particles/stack_00001.mrcs micrograph_00001.mrc 1",
                       "other.mrcs other.mrc 2");
    change_star(" 24 2\n", " 24 2\n2 other 300 2.7 0.1 4 36 2\n");
    files["particles.star"] += rows;
  };
  run("reconstruct", {});
  const double alone = map_correlation();
  add_group();
  CHECK(mentions(run("reconstruct", {}, three_workers), "100 images have another pixel size or box"));
  CHECK(map_correlation() > alone);
}

TEST_CASE_FIXTURE(Flawed, "poses without origins are named, and views that are all alike are refused") {
  change_star("_rlnOrigin", "_rlnOther");
  CHECK(mentions(run("reconstruct", {}), "rlnOriginXAngst"));
  change_star("_rlnAngleTilt", "_rlnOtherTilt");
  change_star("_rlnOpticsGroup #3", "_rlnAngleTilt #3");
  CHECK_REFUSED(run("reconstruct", {}), "not radians");
}

TEST_CASE_FIXTURE(Flawed,
                  "a symmetry that the posed images do not have is refused, unless it is insisted on") {
  CHECK_REFUSED(run("reconstruct", {{"symmetry", "C4"s}}), "do not have the symmetry C4");
  CHECK(run("reconstruct", {{"symmetry", "C4"s}, {"no-symmetry-check", true}}).outputs.contains("map.mrc"));
}

TEST_CASE_FIXTURE(Flawed, "noise earns no resolution, whatever the mask, the start or the copies among it") {
  replace_by_noise();
  Map mask = voxels_of(files, "true_map.mrc");
  const float level = std::ranges::max(mask) / 10;
  for (float& voxel : mask) voxel = voxel > level ? 1 : 0;
  files["mask.mrc"] = map_file(mask, usual_box);
  CHECK_REFUSED(refine({{"mask", "mask.mrc"s}, {"lowpass", 10.0}}),
                "the images add nothing to the reference");

  files["particles.star"] += files["particles.star"].substr(files["particles.star"].find("000002@"));
  change_star("_rlnMicrographName", "_rlnOther");
  const AppResult result = refine({{"no-resolution-check", true}, {"iterations", 1.0}});
  CHECK(mentions(result, "119 rows repeat"));
  CHECK(!result.figures.contains("resolution_angstroms"));
  CHECK(result.outputs.contains("map.mrc"));
}

TEST_CASE_FIXTURE(Flawed, "a reference is resampled by its header, and inverted if it is black") {
  const Box coarse{24, 7.5};
  Map map = resample(voxels_of(files, "true_map.mrc"), 3, usual_box, coarse);
  for (float& voxel : map) voxel = -voxel;
  files["start.mrc"] = map_file(map, coarse);
  const AppResult result = refine({{"reference", "start.mrc"s}});
  CHECK((mentions(result, "resampled") && mentions(result, "inverted")));
  CHECK(result.figures.at("resolution_angstroms") < result.figures.at("searched_to_angstroms"));
  CHECK(angular_errors(files, "refined.star", "particles.star")[90] < 10);
}

TEST_CASE_FIXTURE(Flawed, "reference images are resampled by their header, unless their pixel is given") {
  make({{"particles", 8.0}, {"snr", 1000.0}, {"pixel", 20.0}});
  change_star("_rlnDefocus", "_rlnOther");
  const std::vector<float> images = voxels_of(files, "Particles/stack_00001.mrcs");
  std::string& stack = files["references.mrcs"] = bytes_of(mrc_stack_envelope({8, 24, 24}, 30, {}).header);
  for (auto first = images.begin(); first != images.end(); first += std::ssize(images) / 8)
    stack += bytes_of(resample({first, first + std::ssize(images) / 8}, 2, {24, 20}, {24, 30}));
  const auto error_with = [&](Params params) {
    params.insert({{"references", "references.mrcs"s}, {"angle-step", 10.0}});
    run("align", params);
    return oracle::relative_error(voxels_of(files, "averages.mrcs"), images);
  };
  CHECK(error_with({}) < 0.2);
  CHECK(error_with({{"reference-pixel", 20.0}}) > 0.4);
}

TEST_CASE_FIXTURE(Flawed, "a reference is turned onto the axes of its symmetry, and refused if it has none") {
  CHECK_REFUSED(refine({{"symmetry", "D7"s}}), "does not have the symmetry D7");
  make({{"symmetry", "D3"s}, {"particles", 60.0}});
  files["turned.mrc"] = map_file(
      place(voxels_of(files, "true_map.mrc"), 24, {Rotation::of({20, 70, 40}), {1, 0, -1}}), usual_box);
  CHECK(mentions(refine({{"reference", "turned.mrc"s}, {"symmetry", "D3"s}}), "turned and moved"));
  // The twofold axes may also be taken from their other ends.
  const Map map = voxels_of(files, "map.mrc");
  const double other_way =
      oracle::correlation(place(map, 24, {Rotation::of({180, 0, 0})}), voxels_of(files, "true_map.mrc"));
  CHECK(std::max(map_correlation(), other_way) > 0.9);
  CHECK_REFUSED(run("align", {{"references", "turned.mrc"s}, {"symmetry", "D3"s}}), "axes of --symmetry D3");
}

}  // namespace
}  // namespace traygrid::cryoem
