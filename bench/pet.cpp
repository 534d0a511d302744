// Times MLEM on a back end's fastest device, for pet.py. Prints one JSON object.
#include "bench/timing.hpp"
#include "kernels/apps/pet/reconstruction.hpp"
#include "kernels/apps/pet/sensitivity.hpp"
#include "kernels/apps/pet/survey/survey.hpp"
#include "tests/kernels/memory_files.hpp"
#include "tests/kernels/pet/water_scan.hpp"
#include "tests/kernels/run_app.hpp"

namespace traygrid::pet {
namespace {

using namespace std::string_literals;

constexpr oracle::Cylinder scanner{.rings = 64, .detectors = 384, .radius_mm = 122, .ring_mm = 2};
constexpr int timed_iterations = 3;

struct Scene {
  MemoryFiles files;
  Params params{
      {"events", "scan.lmDat"s}, {"crystals", "scanner.lut"s}, {"size", "160,160,64"s}, {"voxel", "1,1,2"s}};
  std::optional<oracle::WaterScan> water;
};

Scene ball_in_air(std::size_t events) {
  std::vector<oracle::Cylinder::Pair> pairs;
  for (unsigned seed = 1; pairs.size() < events; ++seed)
    std::ranges::copy(scanner.record({.radius_mm = 55}, 100'000, seed), std::back_inserter(pairs));
  pairs.resize(events);
  Scene scene;
  scene.files["scan.lmDat"] = oracle::Cylinder::lm_dat(pairs);
  scene.files["scanner.lut"] = scanner.look_up_table();
  return scene;
}

// Without times of flight, the randoms are estimated from delayed events.
Scene cylinder_of_water(std::size_t prompts, bool has_flights) {
  Scene scene;
  oracle::WaterScan& water = scene.water.emplace(
      oracle::WaterScan{.scanner = scanner, .radius_mm = 70, .length_mm = 110, .resolution_ps = 400});
  const auto count_prompts = [&] {
    water.record();
    return static_cast<double>(
        std::ranges::count(water.events, false, &oracle::WaterScan::Event::is_delayed));
  };
  water.becquerels_per_ml *= static_cast<double>(prompts) / count_prompts();
  water.record();
  scene.files["map.txt"] = scanner.map();
  scene.files["mu.nii"] = water.map({{80, 80, 64}, {2, 2, 2}});
  scene.files["table.csv"] = water.efficiency_table();
  const std::string name = has_flights ? "scan.lmDat" : "scan.safir";
  scene.files[name] = has_flights ? water.lm_dat() : water.safir();
  scene.params["events"] = name;
  scene.params["crystals"] = "map.txt"s;
  scene.params["attenuation"] = "mu.nii"s;
  scene.params["efficiencies"] = "table.csv"s;
  scene.params["margin"] = "none"s;
  if (has_flights) scene.params["tof"] = water.resolution_ps;
  return scene;
}

// Iterations are timed together with reading the image back, so that all their kernels have ended.
nlohmann::json measure(Device& device, const std::vector<std::string>& words) {
  const std::size_t events = std::stoul(words[0]);
  const Scene scene =
      words[1] == "ball" ? ball_in_air(events) : cylinder_of_water(events, words[1] == "flight");
  const Params params = params_for("mlem", scene.params);
  Study study = read_study(params, scene.files);
  if (scene.water) survey_scan(params, scene.files, study);
  const Setup& setup = study.setup;
  const auto engine = make_engine(setup.grid, device);
  const Response response(setup, study.crystals, study.attenuation);
  Image sensitivity;
  const double sensitivity_seconds = bench::seconds_on(device, [&] {
    sensitivity =
        sum_sensitivity(*engine, response, sampled_pairs(setup, study.crystals.size()), device.threads());
  });
  if (scene.water) keep_field_of_view(sensitivity, response);

  Reconstruction reconstruction(*engine, response, {scene.files, events_name(params), study.crystals},
                                device.threads());
  reconstruction.set_sensitivity(sensitivity);
  reconstruction.set_image(first_image(sensitivity, Frame::whole(setup.events)));
  Image image;
  int done = 0;
  const auto iterate = [&](int iterations) {
    for (int i = 0; i < iterations; ++i, ++done) reconstruction.iterate();
    image = reconstruction.image();
  };
  nlohmann::json result{{"sensitivity_seconds", sensitivity_seconds}};
  result["first_seconds"] = bench::seconds_on(device, [&] { iterate(1); });
  result["seconds"] = bench::seconds_on(device, [&] { iterate(timed_iterations); }) / timed_iterations;
  if (Gpu* gpu = device.gpu()) result["kernel_seconds"] = gpu->time_kernels([&] { iterate(1); }).count();
  if (!scene.water) {
    result["is_right"] =
        std::abs(expected_counts(image, sensitivity) / static_cast<double>(events) - 1) < 1e-4;
    return result;
  }
  iterate(setup.iterations - done);
  const auto [width, height, depth] = setup.grid.voxel_mm;
  for (float& voxel : image)
    voxel /= static_cast<float>(1e-3 * width * height * depth * scene.water->seconds);
  result["centre_and_rim"] = scene.water->centre_and_rim(setup.grid, image);
  return result;
}

}  // namespace
}  // namespace traygrid::pet

int main(int argc, char** argv) {
  using namespace traygrid;
  return bench::run({argv + 1, argv + argc}, 2, "bench-pet BACKEND THREADS EVENTS ball|water|flight",
                    pet::measure);
}
