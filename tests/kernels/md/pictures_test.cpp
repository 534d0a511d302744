// `surface` and `render`, on every compute path.
#include <cstring>
#include <numbers>
#include <random>
#include <set>

#include "kernels/apps/md/pictures/layout.h"
#include "kernels/formats/colour_png.hpp"
#include "tests/kernels/devices/device_under_test.hpp"
#include "tests/kernels/md/molecules.hpp"
#include "tests/kernels/run_app.hpp"

namespace traygrid::md::pictures {
namespace {

using namespace std::string_literals;
using doctest::Approx;
using doctest::Contains;
constexpr double pi = std::numbers::pi;

struct Sphere {
  Vector centre;
  double radius = 0;
  char element = 'C';
};
using Spheres = std::vector<Sphere>;

MemoryFiles files_with(const Spheres& spheres) {
  MemoryFiles files;
  for (const auto& [centre, radius, element] : spheres)
    files["a.pqr"] += fmt::format("ATOM 1 {} UNK 1 {:.4f} {:.4f} {:.4f} 0 {:.4f}\n", element, centre[0],
                                  centre[1], centre[2], radius);
  return files;
}

AppResult run_on(const char* app, const Files& files, Params params = {}, const Pool& pool = {}) {
  params.try_emplace("structure", "a.pqr"s);
  return run_app(app, params, files, *open_device_under_test(), pool);
}

Spheres crowd(int count, double half_side) {
  std::mt19937 random(5);
  std::uniform_real_distribution<double> any(-1, 1);
  Spheres spheres(count);
  for (Sphere& sphere : spheres) {
    sphere.centre = scaled({any(random), any(random), any(random)}, half_side);
    sphere.radius = 1.5 + 0.4 * any(random);
    sphere.element = any(random) > 0 ? 'O' : 'N';
  }
  return spheres;
}

Vector vector_at(const Point& point) { return {point.x, point.y, point.z}; }
int red_over_blue(unsigned colour) {
  return static_cast<int>(colour & 0xff) - static_cast<int>(colour >> 16 & 0xff);
}

struct ReadMesh {
  explicit ReadMesh(const AppResult& result)
      : vertices(static_cast<std::size_t>(result.figures.at("vertices"))),
        triangles(static_cast<std::size_t>(result.figures.at("triangles"))) {
    const std::string& glb = result.outputs.at("surface.glb");
    const std::size_t triangle_bytes = triangles.size() * sizeof triangles[0];
    const std::size_t vertex_bytes = vertices.size() * sizeof(Vertex);
    std::memcpy(triangles.data(), &glb.at(glb.size() - triangle_bytes), triangle_bytes);
    std::memcpy(vertices.data(), &glb.at(glb.size() - triangle_bytes - vertex_bytes), vertex_bytes);
  }

  // Each side is walked once in either direction, and no two vertices could be merged.
  bool is_closed() const {
    std::set<Vector> places;
    for (const Vertex& vertex : vertices) places.insert(vector_at(vertex.place));
    std::set<std::pair<unsigned, unsigned>> sides;
    for (const auto [a, b, c] : triangles) sides.insert({{a, b}, {b, c}, {c, a}});
    return places.size() == vertices.size() && sides.size() == 3 * triangles.size() &&
           std::ranges::all_of(sides, [&](auto side) {
             return side.first < vertices.size() && sides.contains({side.second, side.first});
           });
  }

  std::vector<Vertex> vertices;
  std::vector<std::array<unsigned, 3>> triangles;
};

TEST_CASE("a lone atom's surface is its sphere, of any size and wherever it lies") {
  for (const Sphere& sphere : {Sphere{{0, 0, 0}, 2}, Sphere{{9000.3, -950.1, 7}, 1.2}}) {
    const AppResult result = run_on("surface", files_with({sphere}));
    CHECK(result.figures.at("area") / (4 * pi * std::pow(sphere.radius, 2)) == Approx(1).epsilon(0.002));
    CHECK(result.figures.at("volume") / (4 * pi / 3 * std::pow(sphere.radius, 3)) ==
          Approx(1).epsilon(0.002));
    CHECK(ReadMesh(result).is_closed());
  }
}

TEST_CASE(
    "vertices lie on the contour of the plain sum, face down its slope and have the nearest atom's colour") {
  constexpr double level = 0.3;
  const Spheres spheres = crowd(40, 6);
  const ReadMesh mesh(run_on("surface", files_with(spheres), {{"level", level}, {"spacing", 0.2}}));
  double worst_distance = 0;
  double cosines = 0;
  int miscoloured = 0;
  for (const Vertex& vertex : mesh.vertices) {
    double density = 0;
    double of_oxygen = 0;
    Vector slope{};
    for (const auto& [centre, radius, element] : spheres) {
      const Vector gap = minus(vector_at(vertex.place), centre);
      const double term = std::pow(level, dot(gap, gap) / (radius * radius));
      density += term;
      of_oxygen += element == 'O' ? term : 0;
      slope = plus(slope, scaled(gap, -2 * std::log(level) * term / (radius * radius)));
    }
    worst_distance = std::max(worst_distance, std::abs(density - level) / std::max(length(slope), 0.2));
    cosines += dot(slope, vector_at(vertex.normal)) / length(slope);
    const double redness = of_oxygen / density - 0.5;
    if (std::abs(redness) > 0.35 && redness * red_over_blue(vertex.colour) <= 0) ++miscoloured;
  }
  CHECK(worst_distance < 0.03);
  CHECK(cosines / static_cast<double>(mesh.vertices.size()) > 0.997);
  CHECK(miscoloured == 0);
}

TEST_CASE("a ragged surface is closed, and has the same bytes from any pool and any device") {
  Spheres spheres = crowd(6000, 45);
  spheres.push_back({{3000, -2000, 1000}, 3});
  const MemoryFiles files = files_with(spheres);
  const Params params{{"structure", "a.pqr"s}, {"spacing", 1.3}, {"level", 0.2}};
  const AppResult spread = run_on("surface", files, params, eager_pool(8, 8));
  CHECK(spread.packs.front() > 1);
  CHECK(ReadMesh(spread).is_closed());
  const AppResult alone = run_app("surface", params, files, *open_device(Backend::serial, 0, 1));
  CHECK(alone.packs.front() == 1);
  CHECK((alone.outputs.at("surface.glb") == spread.outputs.at("surface.glb")));
}

TEST_CASE("a molecule that the cell has split is made whole") {
  Positions positions = two_helices(5);
  for (Position& position : positions) position[0] += 1;
  MemoryFiles files;
  files["whole.gro"] = gro_of(alpha_carbons(positions), 80);
  for (Position& position : positions) position[0] += position[0] < 0 ? 80 : 0;
  files["split.gro"] = gro_of(alpha_carbons(positions), 80);
  const auto area = [&](Params params) {
    params["spacing"] = 0.5;
    return run_on("surface", files, params).figures.at("area");
  };
  const double whole = area({{"structure", "whole.gro"s}});
  CHECK(area({{"structure", "split.gro"s}}) == Approx(whole).epsilon(1e-3));
  CHECK(area({{"structure", "split.gro"s}, {"no-unwrap", true}}) > 1.005 * whole);
}

TEST_CASE("a ligand that was wrapped to the far side of the cell is shown at its protein") {
  const auto area = [](float shift) {
    std::vector<Named> atoms = alpha_carbons(two_helices(5));
    atoms.push_back({"LIG", "C1", true, {-5, 0, 15}});
    for (Named& atom : atoms) atom.position[0] = std::fmod(atom.position[0] + shift, 80.0F);
    MemoryFiles files;
    files["a.gro"] = gro_of(atoms, 80);
    return run_on("surface", files, {{"structure", "a.gro"s}, {"spacing", 0.5}}).figures.at("area");
  };
  CHECK(area(83) == Approx(area(40)).epsilon(1e-4));
}

TEST_CASE("chains that a file does not name, and beads, get colours of their own") {
  MemoryFiles files;
  files["helices.gro"] = gro_of(alpha_carbons(two_helices(20)), 80);
  files["beads.gro"] = gro_of(
      {{"DOPC", "GL1", true, {0, 0, 0}}, {"DOPC", "GL2", false, {4, 0, 0}}, {"W", "W", true, {30, 0, 0}}},
      80);
  for (const Params& params :
       {Params{{"structure", "helices.gro"s}, {"color", "chain"s}}, Params{{"structure", "beads.gro"s}}}) {
    std::set<unsigned> colours;
    const ReadMesh mesh(run_on("surface", files, params));
    for (const Vertex& vertex : mesh.vertices) colours.insert(vertex.colour);
    CHECK(colours.size() == 2);
  }
}

TEST_CASE("a stray atom, and atoms without a size, earn warnings") {
  Spheres spheres = crowd(20, 4);
  CHECK(run_on("render", files_with(spheres), {{"size", "16"s}}).warnings.empty());
  spheres.insert(spheres.end(), {{{0, 0, 0}, 0}, {{9999, 0, 0}, 1}});
  const auto warnings = run_on("render", files_with(spheres), {{"size", "16"s}}).warnings;
  REQUIRE(warnings.size() == 2);
  CHECK(warnings[0].c_str() == Contains("1 of the atoms a radius of 0"));
  CHECK(warnings[1].c_str() == Contains("index 21"));
}

ColourPicture picture_in(const AppResult& result, const std::string& name = "frames/00000.png") {
  return read_colour_png(std::as_bytes(std::span(result.outputs.at(name)))).value();
}

struct Hit {
  const Sphere* sphere = nullptr;
  Vector place{};
};

Hit first_hit(const Spheres& spheres, const Vector& origin, const Vector& direction) {
  Hit hit;
  double nearest = HUGE_VAL;
  for (const Sphere& sphere : spheres) {
    const Vector gap = minus(sphere.centre, origin);
    const double along = dot(gap, direction);
    const double distance = along - std::sqrt(along * along - dot(gap, gap) + sphere.radius * sphere.radius);
    if (std::isnan(distance) || distance <= 0 || distance >= nearest) continue;
    nearest = distance;
    hit = {&sphere, plus(origin, scaled(direction, distance))};
  }
  return hit;
}

// Gives the share of rays from the hit that escape. Their directions are `toward` plus a point on a sphere.
double open_share(const Spheres& spheres, const Hit& hit, const Vector& toward, double sphere_radius) {
  constexpr int rays = 200;
  std::mt19937 random(1);
  std::normal_distribution<double> any;
  const Vector origin = plus(hit.place, scaled(minus(hit.place, hit.sphere->centre), 1e-6));
  double open = 0;
  for (int ray = 0; ray < rays; ++ray) {
    const Vector point{any(random), any(random), any(random)};
    const Vector direction = plus(toward, scaled(point, sphere_radius / length(point)));
    if (first_hit(spheres, origin, scaled(direction, 1 / length(direction))).sphere == nullptr) ++open;
  }
  return open / rays;
}

TEST_CASE("a picture has the outlines, shadows and occlusion that plain ray tracing finds") {
  constexpr int columns = 70;
  constexpr int rows = 61;
  constexpr Vector to_lamp{-0.45, 0.55, 0.7};
  Spheres spheres = crowd(24, 4.5);
  spheres.insert(spheres.end(), {{{-7, -7, -7}, 1, 'O'}, {{7, 7, 7}, 1, 'O'}});  // They centre the picture.
  const auto drawn = [&](Params params) {
    params.insert({{"size", "70x61"s}, {"background", "transparent"s}, {"samples", 16.0}});
    return run_on("render", files_with(spheres), params);
  };
  const AppResult result = drawn({{"no-shadows", true}, {"occlusion-rays", 0.0}});
  const auto plain = picture_in(result).pixels;
  const auto shadowed = picture_in(drawn({{"occlusion-rays", 0.0}})).pixels;
  const auto occluded = picture_in(drawn({{"no-shadows", true}})).pixels;
  const double pixel = result.figures.at("pixel_angstroms");

  std::map<std::string, int> checked;
  const auto expect = [&](const char* what, bool applies, bool holds) {
    checked[what] += applies ? 1 : 0;
    if (applies && !holds) FAIL_CHECK(std::string(what));
  };
  for (int i = 0; i < columns * rows; ++i) {
    const auto [row, column] = std::div(i, columns);
    const auto hit_at = [&, row = row, column = column](double across, double down) {
      return first_hit(spheres,
                       {(column + across - columns / 2.0) * pixel, (rows / 2.0 - row - down) * pixel, 50},
                       {0, 0, -1});
    };
    const Hit hit = hit_at(0.5, 0.5);
    double covered = 0;
    bool is_one_sphere = hit.sphere != nullptr;
    for (int down = 0; down < 8; ++down) {
      for (int across = 0; across < 8; ++across) {
        const Sphere* found = hit_at((across + 0.5) / 8, (down + 0.5) / 8).sphere;
        covered += found != nullptr ? 1.0 / 64 : 0;
        is_one_sphere &= found == hit.sphere;
      }
    }
    expect("opacity", true, std::abs((plain[i] >> 24) / 255.0 - covered) < 0.19);
    if (!is_one_sphere) continue;
    expect("colour", true, (red_over_blue(plain[i]) > 0) == (hit.sphere->element == 'O'));
    const auto kept_by = [&](unsigned darker) {
      return (darker >> 8 & 0xff) / static_cast<double>(plain[i] >> 8 & 0xff);
    };
    const Vector normal = scaled(minus(hit.place, hit.sphere->centre), 1 / hit.sphere->radius);
    const double lamp = dot(normal, to_lamp) > 0.4 ? open_share(spheres, hit, to_lamp, 0.3) : 0.5;
    expect("lit", lamp == 1, kept_by(shadowed[i]) > 0.95);
    expect("shadow", lamp == 0, kept_by(shadowed[i]) < 0.95);
    const double sky = open_share(spheres, hit, normal, 1);
    expect("open", sky > 0.98, kept_by(occluded[i]) > 0.96);
    expect("occluded", sky < 0.55, kept_by(occluded[i]) < 0.94);
  }
  for (const auto& each : checked) CHECK_MESSAGE(each.second > 10, each.first);
}

TEST_CASE("a lone atom's surface looks like its sphere") {
  const MemoryFiles files = files_with({{{1, 2, 3}, 1.5, 'O'}});
  const auto sphere = picture_in(run_on("render", files, {{"size", "48"s}})).pixels;
  const auto surface =
      picture_in(run_on("render", files, {{"size", "48"s}, {"style", "surface"s}, {"spacing", 0.08}})).pixels;
  double difference = 0;
  for (std::size_t i = 0; i < sphere.size(); ++i)
    difference +=
        std::abs(static_cast<int>(sphere[i] >> 8 & 0xff) - static_cast<int>(surface[i] >> 8 & 0xff));
  CHECK(difference / static_cast<double>(sphere.size()) < 0.7);
}

// Gives the area and the middle of what is opaque, in pixels.
Vector blot_of(const ColourPicture& picture) {
  Vector sums{};
  for (int i = 0; i < std::ssize(picture.pixels); ++i) {
    const auto [row, column] = std::div(i, picture.columns);
    sums = plus(sums, scaled({1, column + 0.5, row + 0.5}, (picture.pixels[i] >> 24) / 255.0));
  }
  return {sums[0], sums[1] / sums[0], sums[2] / sums[0]};
}

TEST_CASE("one steady camera holds all frames, however they are shared out") {
  MemoryFiles files = files_with({{{0, 0, 0}, 2}});
  files["a.dcd"] = DcdWriter::write({{{0, 0, 0}}, {{5, 0, 0}}, {{10, 0, 0}}, {{15, 0, 0}}, {{20, 0, 0}}});
  const Params params{{"trajectory", std::vector{"a.dcd"s}},
                      {"frames", "0:5:2"s},
                      {"size", "40X96"s},
                      {"rotate", "0, 0, 90"s},
                      {"background", "transparent"s}};
  const AppResult result = run_on("render", files, params, eager_pool(3, 3));
  CHECK(result.packs.back() == 3);
  CHECK(result.outputs.size() == 4);
  CHECK((result.outputs == run_on("render", files, params).outputs));
  const double pixel = result.figures.at("pixel_angstroms");
  for (const int frame : {0, 2, 4}) {
    const Vector blot = blot_of(picture_in(result, fmt::format("frames/{:05}.png", frame)));
    CHECK(blot[0] * pixel * pixel == Approx(4 * pi).epsilon(0.01));
    CHECK(blot[1] == Approx(20).epsilon(0.005));
    CHECK(blot[2] == Approx(48 - (5 * frame - 10) / pixel).epsilon(0.005));
  }
}

TEST_CASE("replicas agree on a picture from any device, and not on another picture") {
  const MemoryFiles files = files_with(crowd(200, 8));
  for (const std::string style : {"spheres", "surface"}) {
    Params params{{"structure", "a.pqr"s}, {"size", "128"s}, {"style", style}, {"samples", 4.0}};
    const auto on_host = [&] {
      return run_app("render", params, files, *open_device(Backend::serial, 0, 1)).outputs.at("preview.png");
    };
    const std::string picture = run_on("render", files, params).outputs.at("preview.png");
    CHECK(replicas_agree("render", "00000.png", picture, on_host()));
    CHECK_FALSE(replicas_agree("render", "00000.png", picture, picture.substr(0, 200)));
    params["no-shadows"] = true;
    CHECK_FALSE(replicas_agree("render", "00000.png", picture, on_host()));
  }
}

TEST_CASE("what cannot be shown is refused with a way out") {
  const MemoryFiles files = files_with({{{0.9, 0.9, 0.9}, 1}});
  CHECK_THROWS_WITH(run_on("render", files, {{"size", "800x"s}}), Contains("such as 1280x720"));
  CHECK_THROWS_WITH(run_on("render", files, {{"rotate", "90"s}}), Contains("three angles"));
  CHECK_THROWS_WITH(run_on("render", files, {{"size", "8192"s}, {"samples", 256.0}}),
                    Contains("lower --size"));
  CHECK_THROWS_WITH(run_on("surface", files, {{"spacing", 5.0}}), Contains("smaller --spacing"));
  CHECK_THROWS_WITH(run_on("surface", files_with({{{0, 0, 0}, 10}}), {{"spacing", 0.01}}),
                    Contains("larger --spacing"));
  CHECK_THROWS_WITH(run_on("surface", files_with({{{1e7, 0, 0}, 1}})), Contains("from the origin"));
}

}  // namespace
}  // namespace traygrid::md::pictures
