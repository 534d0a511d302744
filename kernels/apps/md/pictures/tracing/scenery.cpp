// The shapes are sorted along Morton's curve, and a node is split where the first bit of their codes changes.
#include "kernels/apps/md/pictures/tracing/scenery.hpp"

#include <array>
#include <bit>
#include <cmath>

#include "common/base/error.hpp"

namespace traygrid::md::pictures {
namespace {

constexpr int index_bits = 28;  // A key has a shape's code above so many bits of its index.
constexpr int axis_bits = 12;
constexpr std::size_t most_shapes_in_a_leaf = 4;
constexpr Node empty_box{{HUGE_VALF, HUGE_VALF, HUGE_VALF}, {-HUGE_VALF, -HUGE_VALF, -HUGE_VALF}, 0, 0};

void enclose(Node& box, const Point& low, const Point& high) {
  box.low = {std::min(box.low.x, low.x), std::min(box.low.y, low.y), std::min(box.low.z, low.z)};
  box.high = {std::max(box.high.x, high.x), std::max(box.high.y, high.y), std::max(box.high.z, high.z)};
}

void enclose(Node& box, const Point& middle, float radius) {
  enclose(box, {middle.x - radius, middle.y - radius, middle.z - radius},
          {middle.x + radius, middle.y + radius, middle.z + radius});
}

// Puts two zeros before each bit.
std::uint64_t spaced_out(float coordinate) {
  auto bits = static_cast<std::uint64_t>(static_cast<int>(coordinate));
  bits = (bits | bits << 16) & 0xff0000ff;
  bits = (bits | bits << 8) & 0xf00f00f00f;
  bits = (bits | bits << 4) & 0xc30c30c30c3;
  return (bits | bits << 2) & 0x249249249249;
}

std::vector<std::uint64_t> sorted_keys(std::span<const Point> middles) {
  Node all = empty_box;
  for (const Point& middle : middles) enclose(all, middle, 1);
  const float scale = ((1 << axis_bits) - 1) /
                      std::max({all.high.x - all.low.x, all.high.y - all.low.y, all.high.z - all.low.z});
  std::vector<std::uint64_t> keys(middles.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const auto [x, y, z] = middles[i];
    const std::uint64_t code = spaced_out((x - all.low.x) * scale) |
                               spaced_out((y - all.low.y) * scale) << 1 |
                               spaced_out((all.high.z - z) * scale) << 2;
    keys[i] = code << index_bits | i;
  }
  std::ranges::sort(keys);
  return keys;
}

Node box_of_shapes(const Scenery& scenery, std::size_t first, std::size_t count) {
  constexpr float least_thickness = 1e-3F;  // A ray would pass through a box that was flat.
  Node box = empty_box;
  for (std::size_t shape = first; shape < first + count; ++shape) {
    if (!scenery.balls.empty()) {
      enclose(box, scenery.balls[shape].centre, scenery.balls[shape].radius);
      continue;
    }
    for (const std::uint32_t corner : std::span(scenery.corners).subspan(3 * shape, 3))
      enclose(box, scenery.vertices[corner].place, least_thickness);
  }
  box.shapes = static_cast<int>(first << LEAF_BITS | count);
  return box;
}

// `keys` are those of the shapes from `first` on. No two are equal.
Node add_nodes(Scenery& scenery, std::span<const std::uint64_t> keys, std::size_t first) {
  const std::size_t place = scenery.nodes.size();
  scenery.nodes.emplace_back();
  Node node = empty_box;
  if (keys.size() <= most_shapes_in_a_leaf) {
    node = box_of_shapes(scenery, first, keys.size());
  } else {
    const std::uint64_t bit = std::bit_floor(keys.front() ^ keys.back());
    const std::size_t nearer =
        std::ranges::partition_point(keys, [&](std::uint64_t key) { return (key & bit) == 0; }) -
        keys.begin();
    for (const Node& child : {add_nodes(scenery, keys.first(nearer), first),
                              add_nodes(scenery, keys.subspan(nearer), first + nearer)})
      enclose(node, child.low, child.high);
  }
  node.after = static_cast<int>(scenery.nodes.size());
  return scenery.nodes[place] = node;
}

// Each shape has `width` of the values.
template <typename T>
void reorder(std::vector<T>& values, std::span<const std::uint64_t> keys, std::size_t width) {
  std::vector<T> sorted(values.size());
  for (std::size_t i = 0; i < keys.size(); ++i)
    std::copy_n(&values[keys[i] % (1U << index_bits) * width], width, &sorted[i * width]);
  values = std::move(sorted);
}

}  // namespace

void Scenery::build_tree() {
  std::vector<Point> middles(balls.size() + corners.size() / 3);
  if (middles.size() >> index_bits != 0)
    throw bad_input("the surface has too many triangles to be drawn: give a larger --spacing");
  if (middles.empty()) return nodes.push_back({});
  std::ranges::transform(balls, middles.begin(), &Ball::centre);
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const Point& place = vertices[corners[i]].place;
    Point& middle = middles[i / 3];
    middle = {middle.x + place.x / 3, middle.y + place.y / 3, middle.z + place.z / 3};
  }
  const std::vector<std::uint64_t> keys = sorted_keys(middles);
  balls.empty() ? reorder(corners, keys, 3) : reorder(balls, keys, 1);
  nodes.reserve(keys.size());
  add_nodes(*this, keys, 0);
}

}  // namespace traygrid::md::pictures
