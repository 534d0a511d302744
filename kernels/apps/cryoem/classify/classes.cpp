#include "kernels/apps/cryoem/classify/classes.hpp"

#include <cmath>

#include "kernels/apps/cryoem/maps/map_file.hpp"
#include "kernels/formats/envelope.hpp"

namespace traygrid::cryoem {
namespace {

constexpr int tile_pixels = 128;

// A spectrum is a sum over the pixels, of which binning has left fewer.
Map unbinned(Engine& engine, const Reference& map, const Box& binned, const Box& box) {
  const auto gain = static_cast<float>(std::pow(static_cast<double>(box.size) / binned.size, 2));
  return map.in_box(box.size).filtered(Shells(box.nyquist() + 1, gain)).pixels(engine);
}

void publish_table(tg::Plan& plan, const std::string& folder, std::span<const PublishedClass> classes) {
  std::string table = "class,particles,score,looks_like_junk\n";
  for (int number = 0; const PublishedClass& each : classes) {
    table += fmt::format("{},{},{:.3f},{}\n", ++number, each.particles, each.score,
                         each.looks_like_junk() ? "yes" : "no");
    plan.write_output(fmt::format("{}classes/{:03}.png", folder, number), each.picture);
  }
  plan.write_output(folder + "classes.csv", table);
}

}  // namespace

std::vector<PublishedClass> publish_classes(tg::Plan& plan, const std::string& folder,
                                            const Classification& classification, const Dataset& sorted,
                                            const Dataset& whole) {
  const Box& box = whole.box;
  const std::vector<float> scores = classification.scores();
  publish_particles(plan, folder + "classified.star", with_poses_of(sorted, whole),
                    {.reference = true, .probability = true, .class_scores = scores});

  const auto engine = make_cpu_engine(1);
  std::vector<PublishedClass> classes;
  std::vector<float> images;
  for (const Reference& each : plan.load(classification.maps).classes) {
    const Map map = unbinned(*engine, each, sorted.box, box);
    const std::vector<float> tiles = each.solid ? projections(map, box.size) : map;
    const int across = each.solid ? 3 : 1;
    classes.push_back({0, scores[classes.size()], tiles_png(tiles, box.size, across, across * tile_pixels)});
    if (each.solid) publish_map(plan, fmt::format("{}class{}.mrc", folder, classes.size()), map, box);
    images.insert(images.end(), tiles.begin(), tiles.begin() + static_cast<std::ptrdiff_t>(box.pixels()));
  }
  for (const Particle& particle : sorted.particles) ++classes.at(particle.pose.reference).particles;
  publish_table(plan, folder, classes);
  if (folder.empty()) preview_images(plan, images, box);
  if (classification.sorting.solid) return classes;
  const Shape shape{static_cast<int>(classes.size()), box.size, box.size};
  plan.write_output(folder + "classes.mrcs",
                    mrc_stack_envelope(shape, box.pixel_angstroms, Statistics::of(images)).header);
  plan.write_output(folder + "classes.mrcs", images);
  return classes;
}

Map map_of_class(const tg::Plan& plan, const Classification& classification, int number, const Box& box) {
  return unbinned(*make_cpu_engine(1), plan.load(classification.maps).classes.at(number),
                  classification.sorting.box, box);
}

Dataset without_junk(Dataset sorted, std::span<const PublishedClass> classes) {
  std::erase_if(sorted.particles,
                [&](const Particle& each) { return classes[each.pose.reference].looks_like_junk(); });
  return sorted;
}

}  // namespace traygrid::cryoem
