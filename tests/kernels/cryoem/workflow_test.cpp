// From particles to a map: likelihood, classes, a first map, and sharpening.
#include <doctest/doctest.h>

#include <numeric>

#include "kernels/apps/cryoem/classify/regrouping.hpp"
#include "kernels/apps/cryoem/likelihood/beliefs.hpp"
#include "kernels/apps/cryoem/particles/particle_table.hpp"
#include "kernels/apps/cryoem/simulate/phantom.hpp"
#include "tests/common/base/refusal.hpp"
#include "tests/kernels/cryoem/project.hpp"

namespace traygrid::cryoem {
namespace {

using namespace std::string_literals;

struct Workflow : Project {
  std::vector<double> column(const std::string& name, const char* label) const {
    const StarLayout layout = StarLayout::of(files, name);
    ParticleTable table(files, name, layout);
    std::vector<double> values;
    while (table.next_row()) values.push_back(table.number(table.field(label)));
    return values;
  }

  // Of the images whose true class is `truth`, the share that have a value for which `holds`.
  double share_of(int truth, const std::string& name, const char* label, const auto& holds) const {
    const std::vector<double> truths = column("particles.star", "rlnClassNumber");
    const std::vector<double> values = column(name, label);
    double count = 0;
    for (std::size_t row = 0; row < truths.size(); ++row)
      count += truths[row] == truth && holds(values.at(row)) ? 1 : 0;
    return count / static_cast<double>(std::ranges::count(truths, truth));
  }

  double share_in_class(int truth, int found) const {
    return share_of(truth, "classified.star", "rlnClassNumber",
                    [&](double number) { return number == found; });
  }

  void replace_by_noise() {
    for (const Stack& stack : read_particle_file(files, "particles.star").dataset.stacks) {
      std::vector<float> noise((files[stack.name].size() - stack.header_bytes) / sizeof(float));
      Dice(std::hash<std::string>()(stack.name) % 1000, 0).add_noise(noise, 1);
      files[stack.name].replace(stack.header_bytes, std::string::npos, bytes_of(noise));
    }
  }
};

TEST_CASE("the noise is parted into what passes through the CTF and what does not") {
  Tally tally{.shells = std::vector<ShellTally>(3)};
  for (int point = 0; point < 10'000; ++point) {
    const double square = point % 100 / 100.0;
    tally.shells[1].add(square, 2 + 6 * square);
    tally.shells[2].add(1, 4);
  }
  const Noise noise = Beliefs::first({0, 1, 1, 7}, 0.1).after(tally).noise;
  CHECK(1 / noise.weights[1] == doctest::Approx(2).epsilon(0.03));
  CHECK(noise.ice[1] == doctest::Approx(3).epsilon(0.03));
  CHECK(1 / noise.weights[2] == doctest::Approx(4).epsilon(0.01));
  CHECK(noise.ice[2] == 0);
  CHECK(noise.weights[3] == 7);
}

TEST_CASE(
    "classes of one signal are joined whatever their scale, and a dead one is revived from the largest") {
  const Census census{{100, 50, 100}, {}, {1, 0.5, 2, 0.5, 1, 1, 2, 1, 4}};
  CHECK(Regrouping::joining(census, 2).heirs == std::vector<std::vector<int>>{{0}, {1}, {0}});
  const Regrouping revived = Regrouping::reviving({{30, 0, 90, 40}});
  int moved = 0;
  for (int row = 0; row < 2000; row += 2) moved += revived.heir_of(2, row) == 1 ? 1 : 0;
  CHECK(std::abs(moved - 500) < 50);
}

TEST_CASE_FIXTURE(Workflow, "refine gives junk little weight, and so loses nothing by it") {
  simulate({{"particles", 400.0}, {"junk", 0.4}, {"ice", 0.3}, {"snr", 0.5}});
  run("refine", {{"reference", "true_map.mrc"s}, {"lowpass", 20.0}, {"angle-step", 12.0}});
  const auto is_probable = [](double probability) { return probability > 0.5; };
  CHECK(share_of(0, "refined.star", "rlnMaxValueProbDistribution", is_probable) < 0.25);
  CHECK(share_of(1, "refined.star", "rlnMaxValueProbDistribution", is_probable) > 0.9);
  CHECK(map_correlation() > 0.95);
}

TEST_CASE_FIXTURE(
    Workflow, "refine goes on from a file's poses, and searches anew if they are not of independent halves") {
  simulate({});
  const AppResult anew = run("refine", {{"from-poses", true}, {"iterations", 3.0}, {"angle-step", 12.0}});
  CHECK(anew.warnings.at(0).find("rlnRandomSubset") != std::string::npos);
  const AppResult further =
      run("refine", {{"particles", "refined.star"s}, {"from-poses", true}}, three_workers);
  CHECK(further.warnings.empty());
  CHECK(further.figures.at("resolution_angstroms") <= anew.figures.at("resolution_angstroms") * 1.05);
  CHECK(angular_errors(files, "refined.star", "particles.star")[180] < 4);
  CHECK_REFUSED(run("refine", {}), "either --reference MAP or --from-poses");
  CHECK_REFUSED(run("refine", {{"particles", "Particles/stack_00001.mrcs"s}, {"from-poses", true}}),
                "rlnAngleRot");
}

TEST_CASE_FIXTURE(Workflow, "class3d parts two states and the junk, and select keeps what it is told") {
  simulate({{"particles", 600.0}, {"states", 2.0}, {"junk", 0.2}, {"snr", 1.0}});
  run("class3d", {{"reference", "true_map.mrc"s}, {"classes", 3.0}, {"iterations", 12.0}}, three_workers);
  const int whole = share_in_class(1, 1) > 0.5 ? 1 : 2;
  CHECK(share_in_class(1, whole) > 0.9);
  CHECK(share_in_class(2, 3 - whole) > 0.9);
  CHECK(share_in_class(0, 3) > 0.85);
  CHECK(oracle::relative_error(voxels_of(files, fmt::format("class{}.mrc", whole)),
                               voxels_of(files, "true_map.mrc")) < 0.45);

  const std::vector<double> classes = column("classified.star", "rlnClassNumber");
  const auto selected = [&](Params params) {
    params.insert({"particles", "classified.star"s});
    run("select", params);
    return column("selected.star", "rlnClassNumber");
  };
  CHECK(std::ssize(selected({})) == std::ssize(classes) - std::ranges::count(classes, 3));
  CHECK(selected({{"keep", "2"s}}) == std::vector<double>(std::ranges::count(classes, 2), 2));
  CHECK(selected({{"keep", " 3; 1 - 2,"s}}) == classes);
  CHECK(files["selected.star"] == files["classified.star"]);
  CHECK_REFUSED(selected({{"keep", "4"s}}), "the last class with particles in classified.star is 3");
  CHECK_REFUSED(selected({{"keep", "one"s}}), "takes the numbers of classes");
  CHECK_REFUSED(selected({{"particles", "particles.star"s}}), "name the classes with --keep");
}

TEST_CASE_FIXTURE(Workflow,
                  "class2d sets junk apart, and its binned classes come in the images' box and scale") {
  simulate({{"particles", 500.0}, {"junk", 0.2}, {"snr", 0.5}, {"box", 48.0}, {"pixel", 3.0}});
  run("class2d", {{"classes", 12.0}, {"iterations", 10.0}, {"resolution", 14.0}}, three_workers);
  const auto is_kept = [](double score) { return score >= least_class_score; };
  CHECK(share_of(0, "classified.star", "rlnClassScore", is_kept) < 0.25);
  CHECK(share_of(1, "classified.star", "rlnClassScore", is_kept) > 0.85);
  const std::vector<float> classes = voxels_of(files, "classes.mrcs");
  const std::vector<float> truth = voxels_of(files, "true_map.mrc");
  REQUIRE(classes.size() == 12 * Box{48}.pixels());
  const auto power = [](std::span<const float> values) {
    return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
  };
  std::vector<float> view(Box{48}.pixels());
  for (std::size_t i = 0; i < truth.size(); ++i) view[i % view.size()] += truth[i];
  CHECK(std::abs(std::log(power(std::span(classes).first(view.size())) / power(view))) < std::log(2));
  CHECK_REFUSED(run("class2d", {{"classes", 200.0}}), "give --classes 125 at most");
}

TEST_CASE_FIXTURE(Workflow,
                  "abinitio finds the molecule from no map, and puts it on the axes of its symmetry") {
  simulate({{"particles", 200.0}, {"symmetry", "C3"s}, {"box", 24.0}, {"pixel", 5.0}});
  const AppResult result = run("abinitio", {{"symmetry", "C3"s}, {"seeds", 2.0}}, three_workers);
  CHECK(result.figures.at("seeds_agreeing") == 2);
  CHECK(result.outputs.at("map.mrc") == result.outputs.at("class1.mrc"));
  // The tilt from the axis is the same in any frame, or else its supplement.
  const std::vector<double> tilts = column("classified.star", "rlnAngleTilt");
  const std::vector<double> truths = column("particles.star", "rlnAngleTilt");
  int right = 0;
  for (std::size_t row = 0; row < tilts.size(); ++row)
    right += std::abs(std::abs(tilts[row] - 90) - std::abs(truths[row] - 90)) < 6 ? 1 : 0;
  CHECK(right > 180);
}

TEST_CASE_FIXTURE(Workflow, "noise earns no resolution in any step") {
  simulate({{"particles", 120.0}, {"box", 24.0}, {"pixel", 5.0}});
  replace_by_noise();
  CHECK_REFUSED(run("class3d", {{"reference", "true_map.mrc"s}}), "the images add nothing");
  CHECK_REFUSED(run("abinitio", {{"seeds", 1.0}}), "the images add nothing");
  run("refine", {{"reference", "true_map.mrc"s}, {"no-resolution-check", true}, {"iterations", 3.0}});
  CHECK_REFUSED(run("refine", {{"particles", "refined.star"s}, {"from-poses", true}}),
                "the images add nothing");

  const auto postprocess = [&] {
    return run_app("postprocess", {{"half1", "half1.mrc"s}, {"half2", "half2.mrc"s}}, files, *device);
  };
  CHECK_REFUSED(postprocess(), "earned no resolution");
  for (int half = 1; half <= 2; ++half) {
    Map noise(Box{24}.voxels());
    Dice(half, 0).add_noise(noise, 1);
    files[fmt::format("half{}.mrc", half)] = files["true_map.mrc"].substr(0, 1024) + bytes_of(noise);
  }
  CHECK_REFUSED(postprocess(), "no better than noise");
}

TEST_CASE_FIXTURE(Workflow, "postprocess is not fooled by a tight mask, and finds where a map is worse") {
  constexpr int box = 48;
  simulate({{"particles", 1.0}, {"box", double{box}}, {"pixel", 2.0}});
  const Map truth = voxels_of(files, "true_map.mrc");
  const std::string header = files["true_map.mrc"].substr(0, 1024);
  const float peak = std::ranges::max(truth);
  for (int half = 1; half <= 2; ++half) {
    Map map(truth.size());
    Dice(half, 0).add_noise(map, peak / 6);
    for (std::size_t i = 0; i < map.size(); ++i)
      map[i] = truth[i] + map[i] * (i % box < box / 2 ? 0.3F : 1.5F);
    files[fmt::format("half{}.mrc", half)] = header + bytes_of(map);
  }
  Map tight = truth;
  for (float& voxel : tight) voxel = voxel > peak / 4 ? 1 : 0;
  files["tight.mrc"] = header + bytes_of(tight);
  const auto postprocess = [&](Params params) {
    params.insert({{"half1", "half1.mrc"s}, {"half2", "half2.mrc"s}});
    return run_app("postprocess", params, files, *device);
  };

  const AppResult own = postprocess({});
  const double angstroms = own.figures.at("resolution_angstroms");
  CHECK(angstroms < own.figures.at("unmasked_resolution_angstroms"));
  CHECK(own.figures.at("b_factor") < 0);
  const Map mask = voxels_of(own.files(), "mask.mrc");
  const Map local = voxels_of(own.files(), "local_resolution.mrc");
  std::array<double, 2> sums{};
  std::array<double, 2> counts{};
  for (std::size_t i = 0; i < truth.size(); ++i) {
    if (tight[i] == 0) continue;
    REQUIRE(mask[i] > 0.5F);
    if (std::abs(static_cast<int>(i % box) - box / 2) < 7) continue;
    sums.at(i % box / (box / 2)) += local[i];
    counts.at(i % box / (box / 2)) += 1;
  }
  CHECK(sums[0] / counts[0] < 0.9 * sums[1] / counts[1]);
  CHECK(std::reduce(mask.begin(), mask.end()) < 0.3 * static_cast<double>(mask.size()));
  CHECK(postprocess({{"mask", "tight.mrc"s}}).figures.at("resolution_angstroms") > 0.85 * angstroms);

  CHECK(postprocess({{"mask", "tight.mrc"s}, {"no-mask-check", true}}).figures.at("resolution_angstroms") <
        0.85 * angstroms);

  CHECK_REFUSED(postprocess({{"half2", "half1.mrc"s}}), "the same map");
  CHECK_REFUSED(postprocess({{"mask", "half1.mrc"s}}), "a mask has them from 0 to 1");
}

}  // namespace
}  // namespace traygrid::cryoem
