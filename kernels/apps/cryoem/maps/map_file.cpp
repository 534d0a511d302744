#include "kernels/apps/cryoem/maps/map_file.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/apps/cryoem/maps/resampling.hpp"
#include "kernels/formats/envelope.hpp"
#include "kernels/formats/mrc.hpp"
#include "kernels/formats/preview.hpp"

namespace traygrid::cryoem {
namespace {

constexpr double same_pixel_ratio = 0.003;
constexpr int preview_pixels = 768;
constexpr std::size_t most_images_previewed = 64;

// Gives three tiles. Each pixel is `value(first, stride)` of its line through the map, along z, y and x.
std::vector<float> along_each_axis(int box, const auto& value) {
  const std::size_t side = box;
  const std::array<std::size_t, 3> strides{side * side, side, 1};
  std::vector<float> tiles;
  for (int axis = 0; axis < 3; ++axis) {
    const std::size_t down = strides[axis == 0 ? 1 : 0];
    const std::size_t across = strides[axis == 2 ? 1 : 2];
    for (std::size_t pixel = 0; pixel < side * side; ++pixel)
      tiles.push_back(value(pixel / side * down + pixel % side * across, strides[axis]));
  }
  return tiles;
}

}  // namespace

Box box_of_map(const Files& files, const std::string& name) {
  const MrcFile file = open_mrc(files, name);
  const Shape shape = file.stack->shape();
  if (shape.images != shape.columns || shape.rows != shape.columns || shape.columns > largest_box) {
    throw bad_input("{} is {} x {} x {}: a map must be a cube, with a side of {} at most", name,
                    shape.columns, shape.rows, shape.images, largest_box);
  }
  return {shape.columns, file.pixel_angstroms};
}

// A header's pixel of exactly 1 Å is most often a program's default.
ReferenceFit ReferenceFit::of(const std::string& name, Box own, const Box& box,
                              std::optional<double> given_pixel) {
  const double stated = own.pixel_angstroms;
  own.pixel_angstroms = given_pixel.value_or(stated);
  if (own.size != box.size && own.pixel_angstroms == 0) {
    throw bad_input(
        "{} has a box of {} and the images one of {}, and it gives no pixel size to resample it by: set one "
        "in its header, or give --reference-pixel",
        name, own.size, box.size);
  }
  if (own.size == box.size) {
    if (own.pixel_angstroms == 0 ||
        std::abs(own.pixel_angstroms / box.pixel_angstroms - 1) < same_pixel_ratio)
      return {box};
    if (!given_pixel && (stated == 1 || !box.is_pixel_known)) {
      return {
          box, false,
          fmt::format(
              "{} states a pixel of {:.4g} Å and the images one of {:.4g} Å, but 1 Å is usually a default "
              "and the boxes agree, so it was not resampled; --reference-pixel gives its true pixel",
              name, stated, box.pixel_angstroms)};
    }
  }
  return {own, true,
          fmt::format("{} was resampled from {} pixels of {:.4g} Å to the images' {} of {:.4g} Å; if its "
                      "pixel is another, give --reference-pixel",
                      name, own.size, own.pixel_angstroms, box.size, box.pixel_angstroms)};
}

ReferenceFit fit_map(const Files& files, const std::string& name, const Box& box,
                     std::optional<double> given_pixel) {
  return ReferenceFit::of(name, box_of_map(files, name), box, given_pixel);
}

Map read_map(const Files& files, const std::string& name, const Box& box, std::optional<double> given_pixel) {
  const ReferenceFit fit = fit_map(files, name, box, given_pixel);
  Map map = open_mrc(files, name).stack->read_pixels({0, fit.own.size}, {0, fit.own.size});
  if (!std::ranges::all_of(map, [](float voxel) { return std::isfinite(voxel); }))
    throw bad_input("{} holds NaN or infinity", name);
  if (fit.is_resampled) map = resample(std::move(map), 3, fit.own, box);
  if (std::ranges::all_of(map, [](float voxel) { return voxel == 0; }))
    throw bad_input("{} is all zeros", name);
  return map;
}

Map publish_map(tg::Plan& plan, const std::vector<std::string>& names, const tg::Shared<Map>& stored,
                const Box& box, const std::vector<std::string>& labels) {
  Map map = plan.load(stored);
  const Envelope envelope =
      mrc_envelope({box.size, box.size, box.size}, box.pixel_angstroms, Statistics::of(map), labels);
  for (const std::string& name : names) {
    plan.write_output(name, envelope.header);
    plan.add_output(name, stored);
  }
  return map;
}

void publish_map(tg::Plan& plan, const std::string& name, const Map& map, const Box& box) {
  plan.write_output(
      name, mrc_envelope({box.size, box.size, box.size}, box.pixel_angstroms, Statistics::of(map)).header);
  plan.write_output(name, map);
}

std::vector<std::byte> tiles_png(std::span<const float> tiles, int side, int across, int width) {
  const int count = static_cast<int>(tiles.size() / side / side);
  const int down = (count + across - 1) / across;
  const std::size_t shown = width / across;
  std::vector<float> picture(shown * shown * across * down);
  for (int tile = 0; tile < count; ++tile) {
    const std::vector<float> resized =
        resize_picture(tiles.subspan(tile * Box{side}.pixels(), Box{side}.pixels()), side,
                       static_cast<int>(shown), static_cast<int>(shown));
    for (std::size_t row = 0; row < shown; ++row) {
      std::copy_n(&resized[row * shown], shown,
                  &picture[((tile / across * shown + row) * across + tile % across) * shown]);
    }
  }
  return preview_png(picture, static_cast<int>(shown) * across);
}

std::vector<float> middle_sections(std::span<const float> map, int box) {
  return along_each_axis(
      box, [&](std::size_t first, std::size_t stride) { return map[first + box / 2 * stride]; });
}

std::vector<float> projections(std::span<const float> map, int box) {
  return along_each_axis(box, [&](std::size_t first, std::size_t stride) {
    float sum = 0;
    for (int i = 0; i < box; ++i) sum += map[first + i * stride];
    return sum;
  });
}

void preview_map(tg::Plan& plan, std::span<const float> map, const Box& box) {
  plan.write_output("preview.png", tiles_png(middle_sections(map, box.size), box.size, 3, preview_pixels));
}

void preview_images(tg::Plan& plan, std::span<const float> images, const Box& box) {
  const std::size_t count = std::min(images.size() / box.pixels(), most_images_previewed);
  const auto across = static_cast<int>(std::ceil(std::sqrt(count)));
  plan.write_output("preview.png",
                    tiles_png(images.first(count * box.pixels()), box.size, across, preview_pixels));
}

}  // namespace traygrid::cryoem
