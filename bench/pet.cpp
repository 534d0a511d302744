// Times MLEM on a back end's fastest device, for pet.py. Prints one JSON object.
#include "bench/timing.hpp"
#include "kernels/apps/pet/reconstruction.hpp"
#include "kernels/apps/pet/sensitivity.hpp"
#include "tests/kernels/memory_files.hpp"
#include "tests/kernels/pet/oracle.hpp"
#include "tests/kernels/run_app.hpp"

namespace traygrid::pet {
namespace {

constexpr oracle::Cylinder scanner{.rings = 64, .detectors = 384, .radius_mm = 122, .ring_mm = 2};
constexpr oracle::Cylinder::Ball phantom{.radius_mm = 55};
constexpr int timed_iterations = 3;

MemoryFiles record_scan(std::size_t events) {
  std::vector<oracle::Cylinder::Pair> pairs;
  for (unsigned seed = 1; pairs.size() < events; ++seed)
    std::ranges::copy(scanner.record(phantom, 100'000, seed), std::back_inserter(pairs));
  pairs.resize(events);
  MemoryFiles files;
  files["scan.lmDat"] = oracle::Cylinder::lm_dat(pairs);
  files["scanner.lut"] = scanner.look_up_table();
  return files;
}

// Iterations are timed together with reading the image back, so that all their kernels have ended.
nlohmann::json measure(Device& device, const std::vector<std::string>& words) {
  const std::size_t events = std::stoul(words[0]);
  const MemoryFiles files = record_scan(events);
  const Params given{{"events", std::string("scan.lmDat")},
                     {"crystals", std::string("scanner.lut")},
                     {"size", std::string("160,160,64")},
                     {"voxel", std::string("1,1,2")}};
  const Study study = read_study(params_for("mlem", given), files);
  const auto engine = make_engine(study.setup.grid, device);
  const Response response(study.setup, study.crystals);
  Image sensitivity;
  const double sensitivity_seconds = bench::seconds_on(device, [&] {
    sensitivity = sum_sensitivity(*engine, response, sampled_pairs(study.setup, study.crystals.size()),
                                  device.threads());
  });

  Reconstruction reconstruction(*engine, response, {files, "scan.lmDat", study.crystals}, device.threads());
  reconstruction.set_sensitivity(sensitivity);
  reconstruction.set_image(Image(sensitivity.size(), 1));
  Image image;
  const auto iterate = [&](int iterations) {
    for (int i = 0; i < iterations; ++i) reconstruction.iterate();
    image = reconstruction.image();
  };
  nlohmann::json result{{"sensitivity_seconds", sensitivity_seconds}};
  result["first_seconds"] = bench::seconds_on(device, [&] { iterate(1); });
  result["seconds"] = bench::seconds_on(device, [&] { iterate(timed_iterations); }) / timed_iterations;
  if (Gpu* gpu = device.gpu()) result["kernel_seconds"] = gpu->time_kernels([&] { iterate(1); }).count();
  const double counts = oracle::inner_product(oracle::widened(image), oracle::widened(sensitivity));
  result["is_right"] = std::abs(counts / static_cast<double>(events) - 1) < 1e-4;
  return result;
}

}  // namespace
}  // namespace traygrid::pet

int main(int argc, char** argv) {
  using namespace traygrid;
  return bench::run({argv + 1, argv + argc}, 1, "bench-pet BACKEND THREADS EVENTS", pet::measure);
}
