// Times the two heaviest cryo-EM loops, for cryoem.py. Prints one JSON object.
#include <algorithm>
#include <deque>

#include "bench/timing.hpp"
#include "kernels/apps/cryoem/reconstruct/iterative.hpp"
#include "kernels/apps/cryoem/search/matcher.hpp"
#include "kernels/apps/cryoem/simulate/phantom.hpp"
#include "kernels/formats/envelope.hpp"
#include "tests/kernels/cryoem/oracle.hpp"
#include "tests/kernels/memory_files.hpp"

namespace traygrid::cryoem {
namespace {

// Images of a phantom, as one stack in memory.
struct Scene {
  Scene(Device& device, int box, std::vector<Particle> particles)
      : map(make_phantom(box, {{}}, {1, 0})), dataset{{box}, {{"stack"}}, std::move(particles)} {
    const auto engine = make_engine(device, box);
    const Spectra model = model_of_map(*engine, map, box, box / 2);
    const int count = static_cast<int>(dataset.particles.size());
    files["stack"] = bytes_of(mrc_stack_envelope({count, box, box}, 1, {}).header);
    for (const Range part : split({0, count}, 200))
      files["stack"] += bytes_of(
          project_images(*engine, model, std::span(dataset.particles).subspan(part.first, part.size())));
    for (int image = 0; image < count; ++image) dataset.particles[image].image = image;
  }

  Map map;
  Dataset dataset;
  MemoryFiles files;
};

// An iteration is all that a pack does, from the map in the host's memory to its correction there.
nlohmann::json time_sirt(Device& device, int box, int images) {
  Scene scene(device, box, oracle::scatter(images, 0));
  Workshop shop(make_engine(device, box), scene.files);
  const Shells weights = row_weights(scene.dataset);
  const double power = correct(shop, scene.dataset, {}, weights, {{}}).residual;
  double residual = 0;
  nlohmann::json result = bench::time_on(
      device, [&] { residual = correct(shop, scene.dataset, scene.map, weights, {{}}).residual; });
  result["is_right"] = residual < 1e-6 * power;
  return result;
}

// From images in the host's memory to each one's best pose, against 100 references, 7 x 7 shifts and 360
// angles.
nlohmann::json time_alignment(Device& device, int box, int images, Precision precision) {
  constexpr int references = 100;
  std::vector<Rotation> views;
  for (const Particle& particle : oracle::scatter(references, 0)) views.push_back(particle.pose.rotation);
  std::vector<Particle> particles = oracle::scatter(images, 3);
  for (int i = 0; i < images; ++i)
    particles[i].pose.rotation = Rotation::about({0, 0, 1.0 * i}) * views[i % references];
  Scene scene(device, box, particles);
  for (Particle& particle : scene.dataset.particles) particle.pose = {};
  scene.dataset.preparation = {.removes_outliers = true, .zeroes_corners = true};

  const auto engine = make_engine(device, box);
  const SearchGrid grid = SearchGrid::of(box, 1, 3);
  Matcher matcher(*engine, grid, model_of_map(*engine, scene.map, box, box / 2), poses_of(views),
                  {Shells(box, 1)}, precision);
  std::vector<Pose> found;
  std::deque<ImageFeed>
      feeds;  // Each run sends its images anew. As in a job, they stay on the device afterwards.
  nlohmann::json result = bench::time_on(device, [&] {
    found.clear();
    feeds.emplace_back(*engine, scene.files)
        .for_each_chunk(scene.dataset, scene.dataset.particles,
                        [&](std::span<Particle> chunk, const Array& pixels) {
                          std::ranges::copy(matcher.match(chunk, pixels, 1), std::back_inserter(found));
                        });
  });
  result["pairs"] = images * references;
  result["rings"] = grid.rings;
  result["is_right"] = std::ranges::equal(found, particles, [](const Pose& pose, const Particle& truth) {
    return degrees_between(pose.rotation, truth.pose.rotation, {{}}) < 3;
  });
  return result;
}

nlohmann::json measure(Device& device, const std::vector<std::string>& words) {
  const int box = std::stoi(words[1]);
  const int images = std::stoi(words[2]);
  if (words[0] == "sirt") return time_sirt(device, box, images);
  return time_alignment(device, box, images, words[0] == "search-full" ? Precision::full : Precision::fast);
}

}  // namespace
}  // namespace traygrid::cryoem

int main(int argc, char** argv) {
  using namespace traygrid;
  return bench::run({argv + 1, argv + argc}, 3,
                    "bench-cryoem BACKEND THREADS sirt|search|search-full BOX IMAGES", cryoem::measure);
}
