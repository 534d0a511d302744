#include "kernels/apps/cryoem/particles/half_sets.hpp"

#include <doctest/doctest.h>

#include "tests/kernels/cryoem/particles/samples.hpp"

namespace traygrid::cryoem {
namespace {

// The half of each row as a digit, and a mark for each warning. Image 8 is a copy of image 7.
std::string halves_of(const std::string& labels, const std::vector<std::string>& rows) {
  std::string table;
  for (const std::string& row : rows) table += row.substr(0, 1) + "@a.mrcs" + row.substr(1) + '\n';
  MemoryFiles files = project_of(star_loop("", "ImageName " + labels, table));
  std::vector<float> pixels(8 * Box{16}.pixels());
  for (std::size_t i = 0; i < pixels.size(); ++i)
    pixels[i] = static_cast<float>(i < 7 * Box{16}.pixels() ? i : i - Box{16}.pixels());
  files["a.mrcs"] = blank_stack({8, 16, 16}).substr(0, 1024) + bytes_of(pixels);
  ParticleFile file = read_particle_file(files, "p.star");
  file.warnings.clear();
  separate_halves(file, files);
  std::string halves(rows.size(), '?');
  for (const Particle& particle : file.dataset.particles)
    halves[particle.row] = particle.half == 0 ? '1' : '2';
  return halves + std::string(file.warnings.size(), '!');
}

TEST_CASE("unrelated particles take turns, or keep the file's halves") {
  CHECK(halves_of("", {"1", "2", "3", "4"}) == "1212");
  CHECK(halves_of("RandomSubset MicrographName", {"1 2 a", "2 1 a", "3 1 b", "4 1 b"}) == "2111");
}

TEST_CASE("copies of an image fall in one half, whether it is listed or stored twice") {
  CHECK(halves_of("", {"1", "1", "2", "2"}) == "1122!");
  CHECK(halves_of("", {"7", "8", "1", "2"}) == "1122!");
  CHECK(halves_of("RandomSubset", {"1 1", "1 2", "2 1", "2 2"}) == "1122!");
}

TEST_CASE("a micrograph's particles fall in one half, unless a half would be too small") {
  CHECK(halves_of("MicrographName", {"1 a", "2 a", "3 b", "4 b"}) == "1122");
  CHECK(halves_of("MicrographName", {"1 a", "2 a", "3 a", "4 b"}) == "1212");
}

TEST_CASE("a tube's segments and the picks of one spot fall in one half, whatever the file says") {
  CHECK(halves_of("RandomSubset MicrographName HelicalTubeID",
                  {"1 1 a 1", "2 2 a 1", "3 2 a 2", "4 2 b 1"}) == "1122!");
  CHECK(halves_of("RandomSubset MicrographName CoordinateX CoordinateY",
                  {"1 1 a 50 50", "2 2 a 52 51", "3 2 a 51 90", "4 2 b 50 50"}) == "1122!");
}

}  // namespace
}  // namespace traygrid::cryoem
