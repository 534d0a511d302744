// Holds each compute path against images that RELION made.
#include "kernels/apps/cryoem/maps/map.hpp"
#include "kernels/host/local_files.hpp"
#include "tests/kernels/cryoem/oracle.hpp"
#include "tests/kernels/cryoem/results.hpp"
#include "tests/kernels/devices/device_under_test.hpp"
#include "tests/kernels/reference_data.hpp"
#include "tests/kernels/run_app.hpp"

namespace traygrid::cryoem {
namespace {

const LocalFiles disk;

std::string path_of(const std::string& name) { return reference_folder + "cryoem/" + name; }

std::span<const float> image_of(const std::vector<float>& images, std::size_t index, const Box& box) {
  return std::span(images).subspan(index * box.pixels(), box.pixels());
}

double worst_reprojection(const std::string& set, const std::string& map) {
  const auto device = open_device_under_test();
  const Dataset dataset = read_particle_file(disk, path_of(set + ".star")).dataset;
  const Box& box = dataset.box;
  const auto engine = make_engine(*device, box.size);
  const std::vector<float> ours =
      project_images(*engine, model_of_map(*engine, voxels_of(disk, path_of(map)), box.size, box.nyquist()),
                     dataset.particles);
  const std::vector<float> theirs = voxels_of(disk, path_of(set + ".mrcs"));
  double worst = 1;
  for (std::size_t i = 0; i < dataset.particles.size(); ++i)
    worst = std::min(worst, oracle::correlation(image_of(ours, i, box), image_of(theirs, i, box)));
  return worst;
}

double reconstructed(const std::string& set, const std::string& method) {
  const AppResult result = run_app("reconstruct", {{"particles", path_of(set + ".star")}, {"method", method}},
                                   disk, *open_device_under_test(), {1, 1});
  const double correlation =
      oracle::correlation(voxels_of(result.files(), "map.mrc"), voxels_of(disk, path_of("ribosome_48.mrc")));
  MESSAGE(set, " by ", method, ": cc ", correlation);
  return correlation;
}

TEST_CASE("our projections are RELION's" * needs_reference_data()) {
  CHECK(worst_reprojection("rln_proj_64_shifted", "ribosome_64.mrc") >= 0.98);
  CHECK(worst_reprojection("ribosome_ctf", "ribosome_48.mrc") >= 0.995);
}

TEST_CASE("RELION's images reconstruct to their map" * needs_reference_data()) {
  CHECK(reconstructed("ribosome_clean", "fourier") >= 0.99);
  CHECK(reconstructed("ribosome_ctf_noisy", "fourier") >= 0.85);
}

// They take minutes under OpenCL on a processor.
TEST_CASE("so they do by the iterative methods" *
          needs("the reference files, and for OpenCL a card",
                std::filesystem::is_directory(reference_folder) &&
                    (path_under_test().backend != Backend::opencl || path_under_test().gpu))) {
  for (const std::string method : {"sirt", "art"}) {
    CHECK(reconstructed("ribosome_clean", method) >= 0.97);
    CHECK(reconstructed("ribosome_ctf_noisy", method) >= 0.85);
  }
}

TEST_CASE("noisy images find their references, angles and shifts" * needs_reference_data()) {
  const Params params{{"particles", path_of("mra_images.star")}, {"references", path_of("mra_refs.star")}};
  MemoryFiles files = run_app("align", params, disk, *open_device_under_test()).files();
  for (const std::string name : {"mra_images.star", "mra_images.mrcs"})
    files[name] = read_whole(*disk.open(path_of(name)));

  // The references' views lie far apart, so the right angles imply the right class.
  CHECK(angular_errors(files, "aligned.star", "mra_images.star").back() <= 3);
  const Dataset found = read_particle_file(files, "aligned.star").dataset;
  const Dataset truth = read_particle_file(files, "mra_images.star").dataset;
  for (std::size_t i = 0; i < truth.particles.size(); ++i) {
    const Pose& pose = found.particles[i].pose;
    const Pose& right = truth.particles[i].pose;
    CHECK(std::hypot(pose.origin_x - right.origin_x, pose.origin_y - right.origin_y) <= 1);
  }
  const std::vector<float> averages = voxels_of(files, "averages.mrcs");
  const std::vector<float> references = voxels_of(disk, path_of("mra_refs.mrcs"));
  CHECK(oracle::correlation(averages, references) > 0.85);
  CHECK(oracle::relative_error(averages, references) < 0.55);
}

}  // namespace
}  // namespace traygrid::cryoem
