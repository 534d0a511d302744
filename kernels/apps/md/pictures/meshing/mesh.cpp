// Each brick is meshed by itself, and the pieces are then joined. A vertex lies on an edge of the grid, and
// belongs to the brick in which that edge begins, not counting a brick's upper faces.
#include "kernels/apps/md/pictures/meshing/mesh.hpp"

#include <bit>
#include <cassert>

#include "kernels/apps/md/pictures/meshing/cpu_density.hpp"
#include "kernels/apps/md/pictures/meshing/cube_cases.hpp"
#include "kernels/apps/md/shared/gpu_neighbours.hpp"

namespace traygrid::md::pictures {
namespace {

constexpr unsigned own_points =
    (1U << brick_cells) - 1;  // These are the bits of a row that are the brick's own.
constexpr int owner_shift = 16;
constexpr std::size_t most_bricks_in_a_launch = 1024;
constexpr std::array<int, 3> point_steps{1, BRICK_POINTS, BRICK_POINTS* BRICK_POINTS};

struct Piece {
  std::vector<Vertex> vertices;
  std::vector<std::uint16_t>
      edges;  // Each vertex lies on one, which is 3 × its point + its axis. They ascend.
  // A corner is the index of a vertex here, or else its owner << owner_shift, plus its edge there. An owner's
  // bits say along which axes it is one brick on.
  std::vector<std::uint32_t> corners;
  std::size_t first_vertex = 0;
  std::size_t first_corner = 0;
  Measures measures;
};

class BrickMesher {
 public:
  BrickMesher(const Density& density, const Point& first_point, const BrickValues& values)
      : density_(density), first_point_(first_point), values_(values) {
    // Vertices keep so far from the points that no two fall together, even when they are rounded.
    const float farthest =
        std::max({std::abs(first_point.x), std::abs(first_point.y), std::abs(first_point.z)});
    margin_ = std::max(1.0F / 128, farthest / static_cast<float>(8 * farthest_point));
    find_inside(values, density.level, inside_);
  }

  // The vertices are not yet shaded, and their places are in spacings.
  Piece mesh() {
    for (const auto step : {&BrickMesher::add_vertices, &BrickMesher::add_triangles}) {
      for (int z = 0; z < brick_cells; ++z) {
        for (int y = 0; y < brick_cells; ++y) (this->*step)(y, z);
      }
    }
    return std::move(piece_);
  }

 private:
  unsigned row(int y, int z) const { return inside_[z * BRICK_POINTS + y]; }

  void add_vertices(int y, int z) {
    const unsigned here = row(y, z);
    const std::array crossed{here ^ here >> 1, here ^ row(y + 1, z), here ^ row(y, z + 1)};
    for (unsigned rest = (crossed[0] | crossed[1] | crossed[2]) & own_points; rest != 0; rest &= rest - 1) {
      const int x = std::countr_zero(rest);
      for (int axis = 0; axis < 3; ++axis) {
        if ((crossed[axis] >> x & 1) != 0) add_vertex(x, y, z, axis);
      }
    }
  }

  void add_vertex(int x, int y, int z, int axis) {
    const int point = x + y * point_steps[1] + z * point_steps[2];
    const auto from = static_cast<float>(values_[point]);
    const auto to = static_cast<float>(values_[point + point_steps[axis]]);
    Position place{first_point_.x + static_cast<float>(x), first_point_.y + static_cast<float>(y),
                   first_point_.z + static_cast<float>(z)};
    place[axis] +=
        std::clamp((static_cast<float>(density_.level) - from) / (to - from), margin_, 1 - margin_);
    Position normal{};
    normal[axis] = from > to ? 1 : -1;
    vertex_on_[3 * point + axis] = piece_.vertices.size();
    piece_.edges.push_back(3 * point + axis);
    piece_.vertices.push_back({{place[0], place[1], place[2]}, {normal[0], normal[1], normal[2]}, 0});
  }

  void add_triangles(int y, int z) {
    const std::array rows{row(y, z), row(y + 1, z), row(y, z + 1), row(y + 1, z + 1)};
    const unsigned any = rows[0] | rows[1] | rows[2] | rows[3];
    const unsigned all = rows[0] & rows[1] & rows[2] & rows[3];
    for (unsigned rest = (any | any >> 1) & ~(all & all >> 1) & own_points; rest != 0; rest &= rest - 1) {
      const int x = std::countr_zero(rest);
      unsigned inside = 0;
      for (int i = 0; i < 4; ++i) inside |= (rows[i] >> x & 3) << (2 * i);
      for (const auto [corner, axis] : cases_[inside])
        piece_.corners.push_back(corner_on(x + (corner & 1), y + (corner >> 1 & 1), z + (corner >> 2), axis));
    }
  }

  std::uint32_t corner_on(int x, int y, int z, int axis) const {
    if (std::max({x, y, z}) < brick_cells)
      return vertex_on_[3 * (x + y * point_steps[1] + z * point_steps[2]) + axis];
    const int owner = x / brick_cells + y / brick_cells * 2 + z / brick_cells * 4;
    const int point = x % brick_cells + y % brick_cells * point_steps[1] + z % brick_cells * point_steps[2];
    return (owner << owner_shift) + 3 * point + axis;
  }

  const std::array<std::vector<CubeEdge>, 256>& cases_ = cube_cases();
  const Density& density_;
  Point first_point_;
  const BrickValues& values_;
  float margin_;
  InsideRows inside_;
  std::array<std::uint16_t, 3 * std::tuple_size_v<BrickValues>>
      vertex_on_;  // It is set only for crossed edges.
  Piece piece_;
};

void finish_vertices(const Density& density, std::span<const Blob> blobs, std::span<Vertex> vertices) {
  shade_vertices(density, blobs, vertices);
  const auto spacing = static_cast<float>(density.spacing);
  for (Vertex& vertex : vertices)
    vertex.place = {vertex.place.x * spacing, vertex.place.y * spacing, vertex.place.z * spacing};
}

void mesh_on_host(tg::Pack& pack, const Density& density, std::span<const BrickKey> bricks,
                  std::span<Piece> pieces) {
  pack.parallel_for(std::ssize(bricks), [&](std::int64_t i) {
    const Point first_point = first_point_of(bricks[i]);
    const std::vector<Blob> blobs = density.blobs_near(first_point);
    if (blobs.empty()) return;
    alignas(64) BrickValues values;
    sum_brick(density, blobs, first_point, values);
    pieces[i] = BrickMesher(density, first_point, values).mesh();
    finish_vertices(density, blobs, pieces[i].vertices);
  });
}

struct DensityBuffers {
  GpuNeighbours search;
  tg::Buffer blobs, profile, first_points, values;
  std::vector<BrickValues> fetched;
};

void mesh_with_gpu(tg::Pack& pack, const Density& density, std::span<const BrickKey> bricks,
                   std::span<Piece> pieces) {
  auto& on_gpu = pack.kept([] { return DensityBuffers(); });
  on_gpu.search.fill(pack, density.search);
  pack.refill(on_gpu.blobs, density.blobs);
  pack.refill(on_gpu.profile, density.profile);
  for (std::size_t done = 0; done < bricks.size(); done += most_bricks_in_a_launch) {
    const auto batch = bricks.subspan(done, std::min(most_bricks_in_a_launch, bricks.size() - done));
    std::vector<Point> first_points(batch.size());
    std::ranges::transform(batch, first_points.begin(), first_point_of);
    pack.refill(on_gpu.first_points, first_points);
    pack.reserve<BrickValues>(on_gpu.values, batch.size());
    const tg::Grid grid{static_cast<int>(batch.size()),
                        static_cast<int>(brick_rows) / tg::Grid().group_threads};
    pack.launch("sum_bricks", grid, on_gpu.search.boxes, on_gpu.search.starts, on_gpu.search.neighbours,
                on_gpu.blobs, on_gpu.profile, on_gpu.first_points, on_gpu.values);
    on_gpu.fetched.resize(batch.size());
    on_gpu.values.read(on_gpu.fetched);
    pack.parallel_for(std::ssize(batch), [&](std::int64_t i) {
      Piece& piece = pieces[done + i] = BrickMesher(density, first_points[i], on_gpu.fetched[i]).mesh();
      if (!piece.vertices.empty())
        finish_vertices(density, density.blobs_near(first_points[i]), piece.vertices);
    });
  }
}

Vector vector_of(const Point& point) { return {point.x, point.y, point.z}; }

// Writes one piece into its place in the mesh, and measures it.
void join_piece(std::span<const BrickKey> bricks, std::span<Piece> pieces, std::size_t index, Mesh& mesh) {
  Piece& piece = pieces[index];
  if (piece.corners.empty()) return;
  std::array<const Piece*, 8> owners{};
  for (BrickKey owner = 0; owner < owners.size(); ++owner) {
    const BrickKey key =
        bricks[index] + (owner & 1) + (owner >> 1 & 1) * brick_step(1) + (owner >> 2) * brick_step(2);
    const auto found = std::ranges::lower_bound(bricks, key);
    if (found != bricks.end() && *found == key) owners[owner] = &pieces[found - bricks.begin()];
  }
  for (std::size_t first = 0; first < piece.corners.size(); first += 3) {
    std::array<Vector, 3> places;
    for (std::size_t i = 0; i < 3; ++i) {
      const Piece* owner = owners[piece.corners[first + i] >> owner_shift];
      assert(owner != nullptr);
      std::size_t vertex = piece.corners[first + i] % (1U << owner_shift);
      if (owner != &piece) vertex = std::ranges::lower_bound(owner->edges, vertex) - owner->edges.begin();
      mesh.corners[piece.first_corner + first + i] = owner->first_vertex + vertex;
      places[i] = vector_of(owner->vertices.at(vertex).place);
    }
    const Vector normal = cross(minus(places[1], places[0]), minus(places[2], places[0]));
    piece.measures.area += length(normal) / 2;
    piece.measures.volume += dot(places[0], normal) / 6;
  }
  piece.measures.vertices = piece.vertices.size();
  piece.measures.triangles = piece.corners.size() / 3;
  std::ranges::copy(piece.vertices, mesh.vertices.begin() + static_cast<std::ptrdiff_t>(piece.first_vertex));
  for (const Vertex& vertex : piece.vertices) piece.measures.bounds.include(vector_of(vertex.place));
}

}  // namespace

Mesh mesh_of(tg::Pack& pack, const Density& density, tg::Span bricks) {
  // The bricks that follow are meshed too, as far as they own corners of these.
  const BrickKey last = density.bricks.at(bricks.end - 1) + brick_step(0) + brick_step(1) + brick_step(2);
  const std::span needed(density.bricks.begin() + bricks.first,
                         std::ranges::upper_bound(density.bricks, last));
  std::vector<Piece> pieces(needed.size() + 1);  // The last is empty, and marks the end.
  (pack.has_gpu() ? mesh_with_gpu : mesh_on_host)(pack, density, needed, pieces);
  for (std::size_t i = 0; i < needed.size(); ++i) {
    pieces[i + 1].first_vertex = pieces[i].first_vertex + pieces[i].vertices.size();
    pieces[i + 1].first_corner = pieces[i].first_corner + pieces[i].corners.size();
  }

  Mesh mesh;
  mesh.vertices.resize(pieces[bricks.size()].first_vertex);
  mesh.corners.resize(pieces[bricks.size()].first_corner);
  pack.parallel_for(bricks.size(), [&](std::int64_t i) { join_piece(needed, pieces, i, mesh); });
  for (const Piece& piece : pieces) mesh.measures += piece.measures;
  return mesh;
}

}  // namespace traygrid::md::pictures
