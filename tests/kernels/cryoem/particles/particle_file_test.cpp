#include "kernels/apps/cryoem/particles/particle_file.hpp"

#include "common/base/text.hpp"
#include "kernels/host/local_files.hpp"
#include "kernels/kit/archive.hpp"
#include "tests/common/base/refusal.hpp"
#include "tests/kernels/cryoem/particles/samples.hpp"
#include "tests/kernels/reference_data.hpp"

namespace traygrid::cryoem {
namespace {

using doctest::Approx;

ParticleFile read(const std::string& star) { return read_particle_file(project_of(star), "p.star"); }

// One particle, with these further columns.
ParticleFile read_row(const std::string& labels, const std::string& values) {
  return read(star_loop("", "ImageName " + labels, "1@a.mrcs " + values));
}

ParticleFile read_changed(const std::string& from, const std::string& to) {
  return read(replace_all(two_optics + two_particles, from, to));
}

TEST_CASE("every layout gives the same particles") {
  for (const std::string& star : every_layout) {
    const ParticleFile file = read(star);
    CHECK((file.has_angles && file.has_ctf && file.dataset.box.is_pixel_known && file.warnings.empty()));
    CHECK(file.dataset.box.size == 16);
    CHECK(file.dataset.box.pixel_angstroms == 2);
    REQUIRE(file.dataset.stacks.size() == 1);
    CHECK(file.dataset.stacks[0].header_bytes == 1024);
    CHECK(file.dataset.stacks[0].image_bytes == 16 * 16 * 4);
    REQUIRE(file.dataset.particles.size() == 2);
    CHECK(file.dataset.particles[0].ctf.terms == Ctf::of({200, 2, 0.07, 9000, 9000}, 32).terms);
    const Particle& last = file.dataset.particles[1];
    CHECK(std::array{last.image, last.row, last.half} == std::array{2, 0, 1});
    CHECK(last.ctf.terms == Ctf::of({300, 2.7, 0.1, 15000, 14000, 40, 5}, 32).terms);
    CHECK(last.pose.rotation.rows == Rotation::of({10, 20, 30}).rows);
    CHECK(std::array{last.pose.origin_x, last.pose.origin_y} == std::array{1.5F, -2.5F});
  }
}

TEST_CASE("the better source of a pixel size or an origin wins") {
  CHECK(read_row("", "").dataset.box.pixel_angstroms == 7);
  CHECK(read_row("DetectorPixelSize Magnification ImagePixelSize", "5 1e4 3").dataset.box.pixel_angstroms ==
        3);
  CHECK(read_row("OriginX OriginXAngst", "5 14").dataset.particles[0].pose.origin_x == 2);
}

TEST_CASE("a bare stack is its images, in halves that take turns") {
  MemoryFiles files;
  files["stack"] = blank_stack({3, 16, 16});
  const ParticleFile file = read_particle_file(files, "stack");
  CHECK(!(file.has_angles || file.has_ctf || file.dataset.box.is_pixel_known));
  CHECK(file.dataset.box.pixel_angstroms == 1);
  REQUIRE(file.dataset.particles.size() == 3);
  CHECK(file.dataset.particles[1].half == 1);
  CHECK(file.dataset.particles[2].image == 2);
}

TEST_CASE("class averages, lone images and formats are image names too") {
  const ParticleFile classes =
      read("data_model_general\n_rlnPixelSize 3.5\n" +
           star_loop("model_classes", "ReferenceImage", "1@a.mrcs\n2@./a.mrcs:mrcs"));
  CHECK(classes.dataset.particles.size() == 2);
  CHECK(classes.dataset.stacks.size() == 1);
  CHECK(classes.dataset.box.pixel_angstroms == 3.5);
  MemoryFiles files = project_of(star_loop("images", "ImageName", "data_1.mrc"));
  files["data_1.mrc"] = blank_stack({1, 16, 16});
  CHECK(read_particle_file(files, "p.star").dataset.stacks.at(0).name == "data_1.mrc");
}

TEST_CASE("a bad value is refused by the line that holds it") {
  CHECK_REFUSED(read_changed("-50", "nan"), "p.star line 28: rlnAngleRot is 'nan'");
  CHECK_REFUSED(read_changed("15000", "15,000"), "line 27: rlnDefocusU is '15,000'");
  CHECK_REFUSED(read_changed("2 200", "2 200000"), "line 11: rlnVoltage");
  CHECK_REFUSED(read_changed("0.07", "7"), "line 11: rlnAmplitudeContrast");
  CHECK_REFUSED(read_changed("2 200 2.0", "2 200 2e7"), "must be in mm");
  CHECK_REFUSED(read_changed("9000 9000", "0.9 0.9"),
                "line 28: rlnDefocusU is '0.9', which looks like microns");
  CHECK_REFUSED(read_changed("2 16 y", "2 32 y"),
                "line 11: rlnImageSize is '32', but a.mrcs has a box of 16");
  CHECK_REFUSED(read_changed("1@a.mrcs 2", "1@a.mrcs 3"), "line 28: optics group 3 is not");
  CHECK_REFUSED(read_changed("2 200", "1 200"), "line 11: optics group 1 is defined twice");
  CHECK_REFUSED(read_changed("000003@", "4@"), "line 27: stack a.mrcs has 3 images, not 4");
  CHECK_REFUSED(read_changed("000003@", "0@"), "count from 1");
  CHECK_REFUSED(read_changed("000003@", ""), "a.mrcs holds 3 images");
  CHECK_REFUSED(read_changed("1@a.mrcs", "1@b.mrcs"), "line 28: cannot find the stack 'b.mrcs'");
  CHECK_REFUSED(read_row("RandomSubset", "3"), "the halves are 1 and 2");
  CHECK_REFUSED(read_row("ImagePixelSize", "0"), "no pixel size");
  CHECK_REFUSED(read_row("DetectorPixelSize Magnification", "5 0"), "no pixel size");
}

TEST_CASE("a file that lacks what is needed is refused") {
  CHECK_REFUSED(read(two_optics), "p.star has no table with rlnImageName");
  CHECK_REFUSED(read(star_loop("", "ImageName", "")), "lists no particles");
  CHECK_REFUSED(read(relion_30 + relion_30), "a second table of particles");
  CHECK_REFUSED(read(two_optics + star_loop("", "ImageName", "1@a.mrcs")), "no rlnOpticsGroup");
  CHECK_REFUSED(read_changed("Voltage", "X"), "also needs rlnVoltage");
  CHECK_REFUSED(read_changed("SphericalAberration", "X"), "also needs rlnSphericalAberration");
  MemoryFiles files = project_of(replace_all(relion_30, "Magnification", "X"));
  files["a.mrcs"] = blank_stack({3, 16, 16});
  CHECK_REFUSED(read_particle_file(files, "p.star"), "the CTF needs a pixel size");
}

TEST_CASE("one bad stack among good ones is named") {
  MemoryFiles files = project_of(star_loop("", "ImageName", "1@a.mrcs\n1@b.mrcs"));
  const auto read_with = [&](const std::string& stack) {
    files["b.mrcs"] = stack;
    return read_particle_file(files, "p.star");
  };
  CHECK_REFUSED(read_with(blank_stack({2, 16, 16}, 7).substr(0, 3000)), "line 5: b.mrcs is truncated");
  CHECK_REFUSED(read_with(blank_stack({1, 16, 18}, 7)), "must be square");
  CHECK_REFUSED(read_with(blank_stack({1, 8, 8}, 7)), "16 to 1024");
}

TEST_CASE(
    "particles of another pixel size are described in the first optics group's box, and written in their "
    "own") {
  CHECK(read_changed("2 16 y", "2.001 16 y").warnings.empty());
  MemoryFiles files = project_of(replace_all(relion_30, "0.07 5 25000", "0.07 5 12500"));
  const ParticleFile file = read_particle_file(files, "p.star");
  CHECK(file.warnings.size() == 1);
  CHECK(file.dataset.box.pixel_angstroms == 2);
  const Particle& coarse = file.dataset.particles[0];
  CHECK(coarse.pose.origin_y == 1);
  CHECK(coarse.ctf.at(2, 1) == Approx(Ctf::of({200, 2, 0.07, 9000, 9000}, 32).at(2, 1)));
  write_posed_star(files, "p.star", file.dataset, {}, files, "out.star");
  const Dataset again = read_particle_file(files, "out.star").dataset;
  CHECK(again.stored_box(again.particles[0]).pixel_angstroms == 4);
  CHECK(again.particles[0].pose.origin_y == 1);
}

TEST_CASE("a file of cryoSPARC gives its images, CTFs, poses and halves, and is written as STAR") {
  MemoryFiles files = project_of("");
  files["p.cs"] = two_cryosparc_particles();
  write_posed_star(files, "p.cs", read_particle_file(files, "p.cs").dataset, {}, files, "out.star");
  for (const char* name : {"p.cs", "out.star"}) {
    const Particle particle = read_particle_file(files, name).dataset.particles.at(1);
    CHECK(std::array{particle.image, particle.row, particle.half} == std::array{2, 0, 1});
    CHECK(particle.ctf.at(2, 1) ==
          Approx(Ctf::of({300, 2.7, 0.1, 15000, 14000, to_degrees(0.5)}, 32).at(2, 1)));
    CHECK(degrees_between(particle.pose.rotation, Rotation::of({0, 90, 0}), {{}}) < 0.1);
    CHECK(std::array{particle.pose.origin_x, particle.pose.origin_y} == std::array{3.0F, -4.0F});
  }
  files["a.mrcs"] = blank_stack({2, 16, 16});
  CHECK_REFUSED(read_particle_file(files, "p.cs"), "p.cs particle 1: stack a.mrcs has 2 images, not 3");
  files["p.cs"].pop_back();
  CHECK_REFUSED(read_particle_file(files, "p.cs"), "p.cs is truncated");
  CHECK_REFUSED(read(record_array("('uid', '<u8')", 1, "12345678")), "passthrough");
  CHECK_REFUSED(read("\224CSDAT and more"), "compressed format");
}

TEST_CASE("what is assumed or not modelled is said once") {
  CHECK(read_row("HelicalTubeID TomoName TomoParticleName", "0 t p").warnings.size() == 2);
  CHECK(read_changed("AmplitudeContrast", "X").warnings.size() == 1);
}

TEST_CASE("aberrations are kept only if they have an effect, and refused if they make no sense") {
  const auto read_with = [](const std::string& labels, const std::string& values) {
    return read_row("DefocusU Voltage SphericalAberration " + labels, "9000 300 2.7 " + values).dataset;
  };
  CHECK(read_with("BeamTiltX OddZernike MagMat00", "0 [0,0.0] 1.0").aberrations.empty());
  const Dataset trefoil = read_with("OddZernike", "[0,0,0,0,0,2]");
  CHECK(trefoil.aberrations.at(trefoil.particles[0].aberrations).phases_at(0.5, 0).odd == 0.25F);
  CHECK_REFUSED(read_with("EvenZernike", "[1,x]"), "rlnEvenZernike");
  CHECK_REFUSED(read_with("MagMat00", "0"), "must be near 1");
}

TEST_CASE("the file says what has been done about the CTF") {
  const auto particle = [](const std::string& flag, const std::string& value) {
    return read_row("DefocusU Voltage SphericalAberration CtfDataAre" + flag, "9000 300 2.7 " + value)
        .dataset.particles[0];
  };
  CHECK(particle("PhaseFlipped", "0").treatment == CtfTreatment::none);
  CHECK(particle("PhaseFlipped", "1").treatment == CtfTreatment::phase_flipped);
  CHECK(particle("CtfPremultiplied", "True").treatment == CtfTreatment::premultiplied);
  CHECK(particle("CtfCorrected", "1").ctf.terms == Ctf().terms);
}

TEST_CASE("a dataset loads as it was saved") {
  const Dataset dataset = read(relion_30).dataset;
  MemoryFiles files;
  tg::store(files, "saved", dataset);
  const auto loaded = tg::load<Dataset>(*files.open("saved"));
  CHECK(loaded.box.angstroms() == 32);
  CHECK(loaded.stacks.at(0).name == "a.mrcs");
  CHECK(bytes_of(loaded.particles) == bytes_of(dataset.particles));
}

TEST_CASE("RELION's own files give their known values" * needs_reference_data()) {
  const ParticleFile shifted =
      read_particle_file(LocalFiles(), reference_folder + "cryoem/rln_proj_64_shifted.star");
  CHECK(shifted.dataset.particles.at(1).pose.origin_y == -5);
  CHECK(!shifted.has_ctf);
  const ParticleFile noisy =
      read_particle_file(LocalFiles(), reference_folder + "cryoem/ribosome_ctf_noisy.star");
  CHECK(noisy.dataset.particles.size() == 200);
  CHECK(noisy.dataset.particles.at(0).pose.origin_x == Approx(16.212768 / 6));

  const auto read_real = [](const std::string& name, int box, const std::vector<std::string>& stacks) {
    MemoryFiles files = project_of(read_whole(*LocalFiles().open(reference_folder + "cryoem/star/" + name)));
    for (const std::string& stack : stacks) files[stack] = blank_stack({17, box, box});
    return read_particle_file(files, "p.star");
  };
  const Dataset old = read_real("sample_particles_relion30.star", 16, {"sample.mrcs"}).dataset;
  CHECK(old.box.pixel_angstroms == Approx(1.338));
  CHECK(old.particles.at(0).pose.rotation.angles().rot == Approx(109.18664));
  const ParticleFile five = read_real("relion5.star", 448, {"toy_images_a.mrcs", "toy_images_b.mrcs"});
  CHECK(five.dataset.particles.size() == 17);
  CHECK(five.dataset.box.pixel_angstroms == 0.89);
  CHECK(five.warnings.empty());
  CHECK(!five.dataset.aberrations.empty());
}

}  // namespace
}  // namespace traygrid::cryoem
