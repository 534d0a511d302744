#include "kernels/apps/cryoem/classify/classes.hpp"

#include <cmath>

#include "kernels/apps/cryoem/classify/classification.hpp"
#include "kernels/apps/cryoem/likelihood/iterating.hpp"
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

void publish_table(tg::Plan& plan, std::span<const float> scores, const Dataset& sorted) {
  std::vector<int> sizes(scores.size());
  for (const Particle& particle : sorted.particles) ++sizes.at(particle.pose.reference);
  std::string table = "class,particles,score,looks_like_junk\n";
  for (std::size_t i = 0; i < scores.size(); ++i) {
    table += fmt::format("{},{},{:.3f},{}\n", i + 1, sizes[i], scores[i],
                         scores[i] < least_class_score ? "yes" : "no");
  }
  plan.write_output("classes.csv", table);
}

struct PublishClassification {
  tg::Shared<Dataset> particles;
  bool is_first_map = false;

  tg::Next after(tg::Plan& plan, const Classification& classification, const Dataset& sorted) const {
    const Dataset whole = plan.load(particles);
    const Box& box = whole.box;
    const std::vector<float> scores = classification.scores();
    publish_particles(plan, "classified.star", with_poses_of(sorted, whole),
                      {.reference = true, .probability = true, .class_scores = scores});
    publish_table(plan, scores, sorted);

    const auto engine = make_cpu_engine(1);
    std::vector<float> images;
    int count = 0;
    for (const Reference& each : plan.load(classification.maps).classes) {
      const Map map = unbinned(*engine, each, sorted.box, box);
      const std::vector<float> tiles = each.solid ? projections(map, box.size) : map;
      const int across = each.solid ? 3 : 1;
      plan.write_output(fmt::format("classes/{:03}.png", ++count),
                        tiles_png(tiles, box.size, across, across * tile_pixels));
      if (each.solid) publish_map(plan, fmt::format("class{}.mrc", count), map, box);
      if (is_first_map && count == 1) publish_map(plan, "map.mrc", map, box);
      images.insert(images.end(), tiles.begin(), tiles.begin() + static_cast<std::ptrdiff_t>(box.pixels()));
    }
    preview_images(plan, images, box);
    if (classification.sorting.solid) return plan.done();
    classification.repairs.report(plan);
    const Shape shape{count, box.size, box.size};
    plan.write_output("classes.mrcs",
                      mrc_stack_envelope(shape, box.pixel_angstroms, Statistics::of(images)).header);
    plan.write_output("classes.mrcs", images);
    return plan.done();
  }
};

struct ClassifyFromConsensus {
  ClassOptions options;
  PublishClassification publishing;

  tg::Next after(tg::Plan& plan, const Refinement& consensus, const Dataset& dataset) const {
    consensus.repairs.report(plan);
    return iterate(plan, dataset,
                   Classification::of_maps(dataset, options, consensus.beliefs, consensus.mask), publishing);
  }
};

}  // namespace

tg::Next classify_images(tg::Plan& plan, const Dataset& whole, const ClassOptions& options) {
  Dataset dataset = binned(whole, options.box(whole.box));
  return iterate(plan, dataset, Classification::of_images(plan, dataset, options),
                 PublishClassification{plan.share(whole)});
}

std::vector<std::string> check_map_classes(const tg::Step& step) {
  const Dataset dataset = read_refinement_input(step).dataset;
  ClassOptions::of(step.params(), dataset);
  return refinement_files(step, dataset);
}

tg::Next classify_maps(tg::Plan& plan, const Dataset& whole, const RefinementStart& start,
                       bool is_first_map) {
  constexpr int most_iterations = 7;
  const ClassOptions options = ClassOptions::of(plan.params(), whole);
  Dataset dataset = binned(whole, options.box(whole.box));
  RefineOptions consensus = RefineOptions::of(plan.params(), whole.box);
  consensus.usual_low_pass_radius =
      std::min(consensus.usual_low_pass_radius, std::max(dataset.box.nyquist() / 2.0, 6.0));
  consensus.most_iterations = most_iterations;
  return iterate(plan, dataset,
                 Refinement::begin(plan, dataset, consensus, start, Refinement::Purpose::preparation),
                 ClassifyFromConsensus{options, {plan.share(whole), is_first_map}});
}

}  // namespace traygrid::cryoem
