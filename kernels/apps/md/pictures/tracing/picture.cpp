#include "kernels/apps/md/pictures/tracing/picture.hpp"

#include <numbers>

#include "kernels/apps/md/pictures/meshing/mesh.hpp"
#include "kernels/apps/md/pictures/tracing/cpu_rays.hpp"
#include "kernels/formats/colour_png.hpp"

namespace traygrid::md::pictures {
namespace {

constexpr Vector to_lamp{-0.45, 0.55, 0.7};
constexpr double lamp_radius = 0.11;  // This is in radians, and softens the shadows.

Point point_at(const Vector& vector) {
  const auto [x, y, z] = to_position(vector);
  return {x, y, z};
}

// Gives the fractions of multiples of the golden ratio, which lie evenly however many are taken.
double golden_fraction(int index) { return std::fmod(0.5 + index * std::numbers::phi, 1); }

// Gives one of `count` points that lie evenly on a sphere.
Vector on_sphere(int index, int count) {
  const double z = 1 - (2.0 * index + 1) / count;
  const double angle = 2 * std::numbers::pi * golden_fraction(index);
  return {std::sqrt(1 - z * z) * std::cos(angle), std::sqrt(1 - z * z) * std::sin(angle), z};
}

// The layout is that of `trace_pixel` in rays.h.
std::vector<Point> pattern_of(const View& view) {
  std::vector<Point> pattern;
  for (int sample = 0; sample < view.samples; ++sample) {
    pattern.push_back(point_at({(sample + 0.5) / view.samples, golden_fraction(sample), 0}));
    const Vector lamp = plus(to_lamp, scaled(on_sphere(sample, view.samples), lamp_radius));
    pattern.push_back(point_at(scaled(lamp, 1 / length(lamp))));
    for (int ray = 0; ray < view.sky_rays; ++ray)
      pattern.push_back(point_at(on_sphere(ray * view.samples + sample, view.samples * view.sky_rays)));
  }
  return pattern;
}

Scenery scenery_of(tg::Pack& pack, const Shot& shot, const std::vector<Ball>& balls) {
  std::vector<Ball> seen = shot.camera.seen(balls);
  if (shot.view.has_triangles == 0) return {.balls = std::move(seen)};
  const Density density(seen, shot.smoothing);
  Mesh mesh = mesh_of(pack, density, {0, std::ssize(density.bricks)});
  return {.vertices = std::move(mesh.vertices), .corners = std::move(mesh.corners)};
}

struct TracingBuffers {
  tg::Buffer view, pattern, nodes, balls, vertices, corners, pixels;
};

std::vector<std::uint32_t> pixels_of(tg::Pack& pack, const Scenery& scenery, const View& view) {
  const std::vector<Point> pattern = pattern_of(view);
  const tg::Grid tiles{(view.columns - 1) / TILE_PIXELS + 1, (view.rows - 1) / TILE_PIXELS + 1,
                       TILE_PIXELS * TILE_PIXELS};
  std::vector<std::uint32_t> pixels(static_cast<std::size_t>(view.columns) * view.rows);
  if (!pack.has_gpu()) {
    pack.parallel_for(tiles.groups_y, [&](std::int64_t tile) {
      trace_rows(scenery, view, pattern, static_cast<int>(tile) * TILE_PIXELS, pixels);
    });
    return pixels;
  }
  auto& on_gpu = pack.kept([] { return TracingBuffers(); });
  pack.refill(on_gpu.view, std::span(&view, 1));
  pack.refill(on_gpu.pattern, pattern);
  pack.refill(on_gpu.nodes, scenery.nodes);
  pack.refill(on_gpu.balls, scenery.balls);
  pack.refill(on_gpu.vertices, scenery.vertices);
  pack.refill(on_gpu.corners, scenery.corners);
  pack.reserve<std::uint32_t>(on_gpu.pixels, pixels.size());
  pack.launch("trace_pixels", tiles, on_gpu.view, on_gpu.pattern, on_gpu.nodes, on_gpu.balls, on_gpu.vertices,
              on_gpu.corners, on_gpu.pixels);
  on_gpu.pixels.read(pixels);
  return pixels;
}

}  // namespace

// Meshing and tracing use the whole device for one frame. The two steps that cannot do so take a thread for
// each.
std::vector<std::vector<std::byte>> draw(tg::Pack& pack, const Shot& shot,
                                         std::span<const std::vector<Ball>> frames) {
  View view = shot.view;
  // A triangle lies off the smooth surface that its normals describe, and must not shade itself for that.
  view.lift = static_cast<float>(view.has_triangles != 0 ? shot.smoothing.spacing / 8 : 1e-4 * view.front);

  std::vector<Scenery> sceneries;
  sceneries.reserve(frames.size());
  for (const std::vector<Ball>& balls : frames) sceneries.push_back(scenery_of(pack, shot, balls));
  pack.parallel_for(std::ssize(frames), [&](std::int64_t i) { sceneries[i].build_tree(); });

  std::vector<ColourPicture> pictures;
  pictures.reserve(frames.size());
  for (const Scenery& scenery : sceneries) pictures.push_back({view.columns, pixels_of(pack, scenery, view)});
  std::vector<std::vector<std::byte>> files(frames.size());
  pack.parallel_for(std::ssize(frames), [&](std::int64_t i) { files[i] = colour_png(pictures[i]); });
  return files;
}

std::optional<bool> pictures_agree(const std::string& name, const Source& one, const Source& other) {
  constexpr double chance_pixels = 8;
  constexpr double grazed_share = 2e-3;
  if (!name.ends_with(".png")) return std::nullopt;
  const auto ours = read_colour_png(read_values<std::byte>(one));
  const auto theirs = read_colour_png(read_values<std::byte>(other));
  if (!ours || !theirs || ours->columns != theirs->columns || ours->pixels.size() != theirs->pixels.size())
    return false;
  double differing = 0;
  for (std::size_t i = 0; i < ours->pixels.size(); ++i) {
    const auto differs = [&](int shift) {
      return std::abs(static_cast<int>(ours->pixels[i] >> shift & 0xff) -
                      static_cast<int>(theirs->pixels[i] >> shift & 0xff)) > 2;
    };
    if (std::ranges::any_of(std::array{0, 8, 16, 24}, differs)) ++differing;
  }
  return differing <= chance_pixels + grazed_share * static_cast<double>(ours->pixels.size());
}

}  // namespace traygrid::md::pictures
