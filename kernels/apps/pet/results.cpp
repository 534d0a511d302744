#include "kernels/apps/pet/results.hpp"

#include <fmt/core.h>

#include "kernels/formats/nifti.hpp"
#include "kernels/formats/preview.hpp"

namespace traygrid::pet {
namespace {

constexpr int tile_side = 256;
constexpr int bar_width = 16;
constexpr double worrying_share = 0.2;

// The largest value along each line of sight, with the second axis of the picture upward.
std::vector<float> brightest_along(int axis, const Image& image, const Grid& grid) {
  const int columns = grid.size[u_axis(axis)];
  const int rows = grid.size[v_axis(axis)];
  std::vector<float> picture(static_cast<std::size_t>(columns) * rows);
  for (int voxel = 0; voxel < std::ssize(image); ++voxel) {
    const int row = voxel / grid.size[0];
    const std::array place{voxel % grid.size[0], row % grid.size[1], row / grid.size[1]};
    float& pixel = picture[(rows - 1 - place[v_axis(axis)]) * columns + place[u_axis(axis)]];
    pixel = std::max(pixel, image[voxel]);
  }
  return picture;
}

// The views along z, y and x, side by side and at one scale, and a bar of the values from zero to the
// highest. That makes the highest white, however small its spot.
std::vector<std::byte> preview_of(const Image& image, const Grid& grid) {
  Vector extent{};
  for (int axis = 0; axis < 3; ++axis)
    extent[axis] = static_cast<float>(grid.size[axis]) * grid.voxel_mm[axis];
  const auto pixels = [&](int axis) {
    return std::max(1, static_cast<int>(tile_side * extent[axis] / std::ranges::max(extent)));
  };
  constexpr int width = 3 * tile_side + bar_width;
  std::vector<float> sheet(std::size_t{width} * tile_side);
  for (int axis = 0; axis < 3; ++axis) {
    const int columns = pixels(u_axis(axis));
    const int rows = pixels(v_axis(axis));
    const auto view =
        resize_picture(brightest_along(axis, image, grid), grid.size[u_axis(axis)], columns, rows);
    const int corner = (tile_side - rows) / 2 * width + (2 - axis) * tile_side + (tile_side - columns) / 2;
    for (int pixel = 0; pixel < rows * columns; ++pixel)
      sheet[corner + pixel / columns * width + pixel % columns] = view[pixel];
  }
  const float highest = std::ranges::max(sheet);
  for (int row = 0; row < tile_side; ++row) {
    const float value = highest * static_cast<float>(tile_side - row) / tile_side;
    std::fill_n(&sheet[row * width + 3 * tile_side], bar_width, value);
  }
  return preview_png(sheet, width);
}

void publish_likelihood(tg::Plan& plan, std::span<const Tally> history) {
  std::string table = "iteration,log_likelihood\n";
  tg::Curve curve;
  for (std::size_t i = 1; i < history.size(); ++i)
    table += fmt::format("{},{:.3f}\n", i, curve.values.emplace_back(history[i].log_likelihood()));
  plan.write_output("likelihood.csv", table);
  plan.write_output("likelihood.svg", tg::Chart{"Log-likelihood of the events", "Iteration", "", {curve}});
}

// The voxels that the user has asked for, without the margin.
Image crop(const Image& image, const Setup& setup) {
  const auto [columns, rows, slices] = setup.shown_grid().size;
  const auto [left, front, bottom] = setup.margin;
  Image shown;
  for (std::ptrdiff_t z = bottom; z < bottom + slices; ++z) {
    for (std::ptrdiff_t y = front; y < front + rows; ++y) {
      const auto row = image.begin() + (z * setup.grid.size[1] + y) * setup.grid.size[0] + left;
      shown.insert(shown.end(), row, row + columns);
    }
  }
  return shown;
}

// It fits the 80 bytes that NIfTI has for a description.
std::string uncorrected_effects(const Setup& setup) {
  return fmt::format("Not corrected for {}{}scatter, efficiency, dead time, decay",
                     setup.attenuation.is_given() ? "" : "attenuation, ",
                     setup.corrects_randoms() ? "" : "randoms, ");
}

std::vector<std::string> warnings_of(const Tally& tally) {
  const double unused = 1 - (tally.fit.rays + tally.delayed) / tally.prompts;
  if (unused <= worrying_share) return {};
  return {fmt::format("{:.0f} % of the events miss the image or exceed --max-axial, and were not used",
                      100 * (1 - tally.fit.rays / tally.prompts))};
}

}  // namespace

void publish(tg::Plan& plan, const Results& results) {
  const Setup& setup = results.setup;
  const Grid grid = setup.shown_grid();
  const Tally& last = results.history.back();
  const Image image = crop(results.image, setup);
  const Shape shape{grid.size[2], grid.size[1], grid.size[0]};
  const Envelope envelope = nifti_envelope(shape, grid.voxel_mm, uncorrected_effects(setup));
  plan.write_output("image.nii", envelope.header);
  plan.write_output("image.nii", image);
  plan.write_output("sensitivity.nii", envelope.header);
  plan.write_output("sensitivity.nii", crop(results.sensitivity, setup));
  plan.write_output("preview.png", preview_of(image, grid));
  publish_likelihood(plan, results.history);
  plan.report("prompts", last.prompts);
  plan.report("delayed", last.delayed);
  plan.report("events_used", last.fit.rays);
  plan.report("counts", expected_counts(results.image, results.sensitivity));
  plan.report("corrected_for_attenuation", setup.attenuation.is_given() ? 1 : 0);
  plan.report("corrected_for_randoms", setup.corrects_randoms() ? 1 : 0);
  plan.report("corrected_for_scatter", 0);
  plan.warn(warnings_of(last));
}

}  // namespace traygrid::pet
