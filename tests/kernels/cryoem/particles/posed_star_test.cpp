#include "kernels/apps/cryoem/particles/particle_file.hpp"
#include "kernels/formats/star.hpp"
#include "tests/common/base/refusal.hpp"
#include "tests/kernels/cryoem/particles/samples.hpp"

namespace traygrid::cryoem {
namespace {

// The values of a column of the file "out", each followed by ';'.
std::string column(const Files& files, const std::string& block, const std::string& label) {
  std::string values;
  for (StarReader reader(files, "out"); reader.next_table();) {
    const auto index = reader.table().column("rln" + label);
    while (reader.table().block == block && index && reader.next_row())
      values.append(reader.row()[*index]) += ';';
  }
  return values;
}

MemoryFiles rewritten(const std::string& star, const std::string& name = "p.star") {
  MemoryFiles files = project_of(star);
  write_posed_star(files, name, read_particle_file(files, name).dataset, {}, files, "out");
  return files;
}

TEST_CASE("every layout is written as RELION 3.1, with new poses in the old order") {
  for (const std::string& star : every_layout) {
    MemoryFiles files = project_of(star);
    Dataset posed = read_particle_file(files, "p.star").dataset;
    posed.particles[1].pose = {Rotation::of({-100, 130, 45}), 4, -1, 6, 0.25};
    posed.particles[1].half = 0;
    write_posed_star(files, "p.star", posed, {.reference = true, .half = true}, files, "out");

    CHECK(files["out"].starts_with("\n# version 30001\n\ndata_optics\n"));
    CHECK(column(files, "optics", "ImagePixelSize") == "2;2;");
    CHECK(column(files, "particles", "Note") == "a b;c;");
    CHECK(column(files, "particles", "OriginXAngst") == "8.000000;0.000000;");
    CHECK(column(files, "particles", "ClassNumber") == "7;1;");
    CHECK(column(files, "particles", "RandomSubset") == "1;1;");
    CHECK(column(files, "particles", "ParticleFigureOfMerit") == "0.250000;0.000000;");
    const Dataset again = read_particle_file(files, "out").dataset;
    for (const int i : {0, 1}) {
      CHECK(again.particles.at(i).ctf.terms == posed.particles[i].ctf.terms);
      CHECK(degrees_between(again.particles[i].pose.rotation, posed.particles[i].pose.rotation, {{}}) < 0.1);
    }
  }
}

TEST_CASE("origins in pixels follow those in Å") {
  const MemoryFiles files = rewritten(star_loop("", "ImageName OriginX OriginXAngst", "1@a.mrcs 5 14"));
  CHECK(column(files, "particles", "OriginX") == "2.000000;");
}

TEST_CASE("other columns and tables survive") {
  const MemoryFiles files = rewritten("data_particles\n_rlnOther 'x y'\n" + two_particles + two_optics +
                                      star_loop("log", "A", "1\n2"));
  CHECK(column(files, "optics", "Own") == "x;y;");
  CHECK(column(files, "particles", "ImageName") == "000003@a.mrcs;1@a.mrcs;");
  CHECK(column(files, "particles_other", "Other") == "x y;");
  CHECK(column(files, "log", "A") == "1;2;");
}

TEST_CASE("a group whose rows differ in voltage is split") {
  const MemoryFiles files =
      rewritten(two_optics + star_loop("", "ImageName OpticsGroup Voltage",
                                       "1@a.mrcs 2 100\n2@a.mrcs 2 120\n3@a.mrcs 2 1e2"));
  CHECK(column(files, "particles", "OpticsGroup") == "2;3;2;");
  CHECK(column(files, "optics", "Voltage") == "100;120;");
  CHECK(column(files, "optics", "Own") == "y;y;");
}

TEST_CASE("a bare stack gets a STAR file of its own") {
  const MemoryFiles files = rewritten("", "a.mrcs");
  CHECK(column(files, "particles", "ImageName") == "000001@a.mrcs;000002@a.mrcs;000003@a.mrcs;");
  CHECK(column(files, "optics", "ImagePixelSize") == "7;");
}

TEST_CASE("a file that has gained rows since it was read is refused") {
  MemoryFiles files = project_of(star_loop("", "ImageName", "1@a.mrcs"));
  const Dataset posed = read_particle_file(files, "p.star").dataset;
  files["p.star"] += "2@a.mrcs\n";
  CHECK_REFUSED(write_posed_star(files, "p.star", posed, {}, files, "out"), "p.star has changed");
}

}  // namespace
}  // namespace traygrid::cryoem
