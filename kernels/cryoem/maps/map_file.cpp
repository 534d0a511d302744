#include "kernels/cryoem/maps/map_file.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/binary_files.hpp"
#include "kernels/cryoem/maps/resampling.hpp"
#include "kernels/formats/envelope.hpp"
#include "kernels/formats/mrc.hpp"
#include "kernels/formats/preview.hpp"

namespace traygrid::cryoem {
namespace {

constexpr double same_pixel_ratio = 0.003;
constexpr int preview_pixels = 768;
constexpr std::size_t most_images_previewed = 64;

Plan::Output with_header(const std::string& name, const std::string& raw, const Envelope& envelope,
                         Outputs& outputs) {
  write_values(outputs, header_of(name), envelope.header);
  return {name, {header_of(name), raw}};
}

Plan::Output preview_tiles(std::span<const float> tiles, int side, int across, Outputs& outputs) {
  const int count = static_cast<int>(tiles.size() / side / side);
  const int down = (count + across - 1) / across;
  const std::size_t shown = preview_pixels / across;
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
  write_values(outputs, "preview.png", preview_png(picture, static_cast<int>(shown) * across));
  return {"preview.png", {"preview.png"}};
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
        "{} has a box of {} and the images one of {}, and it gives no pixel size to resample it by: "
        "set one in its header, or give --reference-pixel",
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
          fmt::format(
              "{} was resampled from {} pixels of {:.4g} Å to the images' {} of {:.4g} Å; if its pixel is "
              "another, give --reference-pixel",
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

Plan::Output publish_map(const std::string& name, const std::string& raw, std::span<const float> map,
                         const Box& box, Outputs& outputs) {
  return with_header(name, raw,
                     mrc_envelope({box.size, box.size, box.size}, box.pixel_angstroms, Statistics::of(map)),
                     outputs);
}

Plan::Output publish_stack(const std::string& name, const std::string& raw, std::span<const float> images,
                           const Box& box, Outputs& outputs) {
  const Shape shape{static_cast<int>(images.size() / box.pixels()), box.size, box.size};
  return with_header(name, raw, mrc_stack_envelope(shape, box.pixel_angstroms, Statistics::of(images)),
                     outputs);
}

// The middle sections across z, y and x.
Plan::Output preview_map(std::span<const float> map, const Box& box, Outputs& outputs) {
  const std::size_t side = box.size;
  const std::array<std::size_t, 3> strides{box.pixels(), side, 1};
  std::vector<float> sections;
  for (int axis = 0; axis < 3; ++axis) {
    const std::size_t down = strides[axis == 0 ? 1 : 0];
    const std::size_t across = strides[axis == 2 ? 1 : 2];
    for (std::size_t pixel = 0; pixel < box.pixels(); ++pixel)
      sections.push_back(map[side / 2 * strides[axis] + pixel / side * down + pixel % side * across]);
  }
  return preview_tiles(sections, box.size, 3, outputs);
}

Plan::Output preview_images(std::span<const float> images, const Box& box, Outputs& outputs) {
  const std::size_t count = std::min(images.size() / box.pixels(), most_images_previewed);
  return preview_tiles(images.first(count * box.pixels()), box.size,
                       static_cast<int>(std::ceil(std::sqrt(count))), outputs);
}

Plan::Output publish_text(const std::string& name, std::string_view text, Outputs& outputs) {
  write_values(outputs, name, text);
  return {name, {name}};
}

}  // namespace traygrid::cryoem
