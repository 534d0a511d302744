// STAR files, and the particles in them.
#include <cmath>

#include "kernels/apps/cryoem/particles/particle_file.hpp"
#include "kernels/apps/cryoem/particles/symmetry.hpp"
#include "kernels/formats/star.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/kernels/cryoem/particles/samples.hpp"

namespace traygrid::fuzz {
namespace {

using namespace cryoem;

void copy_star(MemoryFiles& files, const std::string& from, const std::string& to) {
  StarWriter writer(files, to);
  for (StarReader reader(files, from); reader.next_table();) {
    writer.begin_table(reader.table());
    while (reader.next_row()) writer.write_row(reader.row());
  }
  writer.finish();
}

const Target star_files("star", every_layout, [](std::string_view input) {
  MemoryFiles files;
  files["typed"] = input;
  copy_star(files, "typed", "once");
  surely([&] { copy_star(files, "once", "twice"); });
  assert(files["once"] == files["twice"]);
});

const Target particle_files("particles", every_layout, [](std::string_view input) {
  MemoryFiles files = project_of(std::string(input));
  const Dataset dataset = read_particle_file(files, "p.star").dataset;
  for (const Particle& particle : dataset.particles)
    assert(std::isfinite(particle.pose.origin_x + particle.pose.origin_y + particle.ctf.mean_square(1)));
  surely([&] {
    write_posed_star(files, "p.star", dataset, {true, true}, files, "out.star");
    copy_star(files, "out.star", "copy.star");
  });
});

const Target cryosparc_files("cryosparc", {two_cryosparc_particles()}, [](std::string_view input) {
  read_particle_file(project_of(std::string(input)), "p.star");
});

const Target symmetries("symmetry", {"C4", " d7", "I3"}, [](std::string_view input) { point_group(input); });

}  // namespace
}  // namespace traygrid::fuzz
