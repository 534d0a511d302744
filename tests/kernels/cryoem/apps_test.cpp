// Whole jobs on projects that `simulate` makes.
#include <doctest/doctest.h>

#include "kernels/apps/cryoem/particles/symmetry.hpp"
#include "kernels/devices/gpu/gpu.hpp"
#include "tests/common/base/refusal.hpp"
#include "tests/kernels/cryoem/project.hpp"

namespace traygrid::cryoem {
namespace {

using namespace std::string_literals;

TEST_CASE_FIXTURE(Project, "each method gives the map at its scale, and the same one on any pool") {
  simulate({{"snr", 1000.0}, {"box", 24.0}});
  for (const std::string method : {"fourier", "sirt", "art"}) {
    CAPTURE(method);
    const Params params{{"method", method}, {"iterations", method == "art" ? 4.0 : 20.0}};
    CHECK(run("reconstruct", params).packs.front() == 1);
    const std::vector<float> alone = voxels_of(files, "map.mrc");
    CHECK(oracle::relative_error(alone, voxels_of(files, "true_map.mrc")) < 0.15);
    CHECK(run("reconstruct", params, three_workers).packs.front() > 1);
    CHECK(oracle::relative_error(voxels_of(files, "map.mrc"), alone) < 1e-4);
  }
}

TEST_CASE_FIXTURE(Project, "symmetry makes up for images") {
  simulate({{"symmetry", "D3"s}, {"particles", 30.0}});
  run("reconstruct", {});
  const double without = map_correlation();
  for (const std::string method : {"fourier", "art"}) {
    run("reconstruct", {{"symmetry", "d3"s}, {"method", method}});
    CHECK(1 - map_correlation() < (1 - without) / 2);
  }
}

TEST_CASE_FIXTURE(Project, "align finds all three angles against a map") {
  simulate({{"particles", 50.0}});
  const AppResult result =
      run("align", {{"references", "true_map.mrc"s}, {"angle-step", 12.0}}, three_workers);
  CHECK(angular_errors(files, "aligned.star", "particles.star")[45] < 4);
  CHECK(open_mrc(files, "averages.mrcs").stack->shape().images == result.figures.at("references"));
}

TEST_CASE_FIXTURE(Project, "a lone share is averaged by its own pack, as several are by one more") {
  simulate({{"particles", 50.0}});
  const Params params{{"references", "true_map.mrc"s}, {"angle-step", 20.0}};
  CHECK(run("align", params).packs.size() == 1);
  const std::vector<float> alone = voxels_of(files, "averages.mrcs");
  CHECK(run("align", params, three_workers).packs.size() == 2);
  CHECK(oracle::relative_error(voxels_of(files, "averages.mrcs"), alone) < 1e-2);
}

TEST_CASE_FIXTURE(Project, "refine finds poses and map from a blurred start, and the same on any pool") {
  simulate({});
  const Params params{
      {"reference", "true_map.mrc"s}, {"lowpass", 20.0}, {"iterations", 4.0}, {"angle-step", 12.0}};
  const AppResult result = run("refine", params);
  CHECK(map_correlation() > 0.96);
  CHECK(angular_errors(files, "refined.star", "particles.star")[100] < 4);
  CHECK(result.figures.at("resolution_angstroms") < 11);
  CHECK(result.outputs.at("iterations/004/half2.mrc") == result.outputs.at("half2.mrc"));
  CHECK(result.outputs.at("fsc.csv").starts_with("resolution,fsc\n128.0000,"));

  const std::vector<float> alone = voxels_of(files, "map.mrc");
  CHECK(run("refine", params, three_workers).packs.size() == 8);
  CHECK(oracle::correlation(voxels_of(files, "map.mrc"), alone) > 0.999);
}

TEST_CASE_FIXTURE(Project, "refine does as well with many images, whose sums travel without padding") {
  simulate({{"particles", 600.0}, {"snr", 0.5}});
  const Params params{
      {"reference", "true_map.mrc"s}, {"lowpass", 20.0}, {"iterations", 4.0}, {"angle-step", 12.0}};
  CHECK(run("refine", params, three_workers).figures.at("resolution_angstroms") < 11);
  CHECK(map_correlation() > 0.96);
  CHECK(angular_errors(files, "refined.star", "particles.star")[300] < 4);
}

TEST_CASE_FIXTURE(Project,
                  "refine takes symmetry, a mask and a reference of another box, and stops by itself") {
  simulate({{"symmetry", "C4"s}, {"particles", 100.0}});
  const Params larger{{"map", "true_map.mrc"s}, {"box", 40.0}, {"particles", 1.0}};
  files["start.mrc"] = run_app("simulate", larger, files, *device).outputs.at("true_map.mrc");
  files["mask.mrc"] =
      files["true_map.mrc"].substr(0, 1024) + bytes_of(std::vector<float>(Box{32}.voxels(), 1));
  const AppResult result = run("refine", {{"reference", "start.mrc"s},
                                          {"mask", "mask.mrc"s},
                                          {"symmetry", "C4"s},
                                          {"lowpass", 20.0},
                                          {"diameter", 100.0},
                                          {"angle-step", 12.0}});
  CHECK(result.figures.at("iteration") < 15);
  CHECK(result.warnings.at(0).find("resampled") != std::string::npos);
  CHECK(map_correlation() > 0.96);
  CHECK(angular_errors(files, "refined.star", "particles.star", point_group("C4"))[50] < 4);
}

// The sums of this box take 7.4 MB, and its model half of that.
TEST_CASE_FIXTURE(Project, "a GPU too small for the sums and the references splits them, to the same result" *
                               needs_gpu_backend()) {
  simulate({{"box", 48.0}, {"particles", 24.0}, {"max-shift", 1.0}});
  const auto results = [&] {
    const auto map_of = [&](std::string_view app, const Params& params, const std::string& name) {
      run(app, params);
      return voxels_of(files, name);
    };
    return std::vector{
        map_of("reconstruct", {}, "map.mrc"),
        map_of("reconstruct", {{"method", "sirt"s}, {"iterations", 2.0}}, "map.mrc"),
        map_of("align", {{"references", "true_map.mrc"s}, {"angle-step", 12.0}, {"max-shift", 1.0}},
               "averages.mrcs"),
        map_of(
            "refine",
            {{"reference", "true_map.mrc"s}, {"iterations", 2.0}, {"angle-step", 15.0}, {"max-shift", 1.0}},
            "half1.mrc")};
  };
  const auto whole = results();
  const auto restrict_to = [&](std::size_t bytes) { device->gpu()->restrict_to({bytes, bytes / 2, 1024}); };
  restrict_to(8'000'000);
  std::vector<std::vector<float>> split;
  CHECK(device->gpu()->time_kernels([&] { split = results(); }).count() > 0);
  for (std::size_t i = 0; i < whole.size(); ++i) {
    CAPTURE(i);
    CHECK(oracle::relative_error(split[i], whole[i]) < (i < 2 ? 1e-4 : 1e-2));
  }

  restrict_to(3'000'000);
  run("reconstruct", {});
  CHECK(oracle::relative_error(voxels_of(files, "map.mrc"), whole[0]) < 1e-4);
  CHECK_THROWS_WITH(run("reconstruct", {{"method", "sirt"s}}), doctest::Contains("--backend openmp"));
}

TEST_CASE_FIXTURE(Project, "what cannot work is refused, with its cause") {
  simulate({{"particles", 4.0}});
  const std::string stack = "Particles/stack_00001.mrcs";
  CHECK_REFUSED(run("reconstruct", {{"particles", stack}}), "rlnAngleRot");
  CHECK_REFUSED(run("reconstruct", {{"symmetry", "C0"s}}), "no point group");
  CHECK_REFUSED(run("reconstruct", {{"method", "sirt"s}, {"iterations", 0.0}}),
                "--iterations must be from 1");
  CHECK_REFUSED(run("refine", {{"reference", stack}}), "must be a cube");
  CHECK_REFUSED(run("align", {{"references", "true_map.mrc"s}, {"angle-step", 0.25}}), "larger --angle-step");
  CHECK_REFUSED(run("align", {{"references", stack}, {"max-shift", 17.0}}),
                "--max-shift must be from 0 to 16");
  files[stack].replace(1024 + 2 * Box{32}.pixels() * sizeof(float), sizeof(float),
                       bytes_of(std::vector{NAN}));
  CHECK_REFUSED(run("reconstruct", {}), "image 3 of Particles/stack_00001.mrcs holds NaN");
}

}  // namespace
}  // namespace traygrid::cryoem
