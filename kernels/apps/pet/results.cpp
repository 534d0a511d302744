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

void publish_likelihood(tg::Plan& plan, const Setup& setup, std::span<const FrameImage> frames) {
  std::string table = "iteration,log_likelihood\n";
  tg::Curve curve;
  for (int i = 1; i <= setup.iterations; ++i) {
    double sum = 0;
    for (const FrameImage& frame : frames)
      sum += frame.last().fit.rays > 0 ? frame.history[i].log_likelihood() : 0;
    table += fmt::format("{},{:.3f}\n", i, curve.values.emplace_back(sum));
  }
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
  return fmt::format(
      "Not corrected for {}{}scatter, {}dead time{}", setup.attenuation.is_given() ? "" : "attenuation, ",
      setup.corrects_randoms() ? "" : "randoms, ", setup.has_efficiencies ? "" : "efficiency, ",
      setup.display.half_life_s > 0 ? "" : ", decay");
}

NiftiValues values_of(const Setup& setup, std::span<const FrameImage> frames) {
  if (!setup.has_frames()) return {.unit = "decays"};
  const auto length_s = [](const FrameImage& each) {
    return static_cast<float>(each.frame.end_s - each.frame.start_s);
  };
  const bool is_even =
      std::ranges::all_of(frames, [&](const auto& each) { return length_s(each) == length_s(frames[0]); });
  return {"Bq/mL", static_cast<int>(frames.size()), static_cast<float>(frames[0].frame.start_s),
          is_even ? length_s(frames[0]) : 0};
}

// Adds the frames to image.nii, and returns the decays of them all.
Image publish_voxels(tg::Plan& plan, const Setup& setup, std::span<const FrameImage> frames) {
  const auto [width, height, depth] = setup.grid.voxel_mm;
  const double voxel_ml = 1e-3 * width * height * depth;
  Image decays(setup.shown_grid().voxels());
  for (const FrameImage& frame : frames) {
    if (frame.last().fit.rays == 0) {
      plan.write_output("image.nii", Image(decays.size()));
      continue;
    }
    Image image = crop(plan.load(frame.image), setup);
    tg::add(decays, image);
    if (setup.has_frames()) {
      const auto factor = static_cast<float>(frame.frame.decay_factor / frame.frame.recorded_s / voxel_ml);
      for (float& voxel : image) voxel *= factor;
    }
    plan.write_output("image.nii", image);
  }
  return decays;
}

std::string table_of(std::span<const FrameImage> frames) {
  std::string table = "frame,start_s,end_s,recorded_s,decay_factor,prompts,delayed,events_used,counts\n";
  for (int number = 0; const FrameImage& each : frames) {
    const Frame& frame = each.frame;
    const Tally tally = each.last();
    table += fmt::format("{},{},{},{:.9g},{:.7g},{:.0f},{:.0f},{:.0f},{:.1f}\n", number++, frame.start_s,
                         frame.end_s, frame.recorded_s, frame.decay_factor, tally.prompts, tally.delayed,
                         tally.fit.rays, each.counts);
  }
  return table;
}

}  // namespace

Tally last_tally(std::span<const FrameImage> frames) {
  Tally all;
  for (const FrameImage& frame : frames) all += frame.last();
  return all;
}

void publish(tg::Plan& plan, const Setup& setup, const Image& sensitivity,
             std::span<const FrameImage> frames) {
  const Grid grid = setup.shown_grid();
  const Shape shape{grid.size[2], grid.size[1], grid.size[0]};
  const auto header = [&](const NiftiValues& values) {
    return nifti_envelope(shape, grid.voxel_mm, uncorrected_effects(setup), values).header;
  };
  plan.write_output("image.nii", header(values_of(setup, frames)));
  const Image decays = publish_voxels(plan, setup, frames);
  plan.write_output("sensitivity.nii", header({}));
  plan.write_output("sensitivity.nii", crop(sensitivity, setup));
  plan.write_output("preview.png", preview_of(decays, grid));
  publish_likelihood(plan, setup, frames);
  if (setup.has_frames()) plan.write_output("frames.csv", table_of(frames));

  const Tally last = last_tally(frames);
  double counts = 0;
  for (const FrameImage& frame : frames) counts += frame.counts;
  plan.report("prompts", last.prompts);
  plan.report("delayed", last.delayed);
  plan.report("events_used", last.fit.rays);
  plan.report("counts", counts);
  plan.report("corrected_for_efficiencies", setup.has_efficiencies ? 1 : 0);
  plan.report("corrected_for_decay", setup.display.half_life_s > 0 ? 1 : 0);
  plan.report("corrected_for_attenuation", setup.attenuation.is_given() ? 1 : 0);
  plan.report("corrected_for_randoms", setup.corrects_randoms() ? 1 : 0);
  plan.report("corrected_for_scatter", 0);
  if (1 - (last.fit.rays + last.delayed) / last.prompts <= worrying_share) return;
  plan.warn(fmt::format(
      "{:.0f} % of the events miss the image, exceed --max-axial or meet a dead crystal, and were not used",
      100 * (1 - last.fit.rays / last.prompts)));
}

}  // namespace traygrid::pet
