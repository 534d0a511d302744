// Each pack aligns a share of the images and sums its classes, which are then averaged.
#include <algorithm>

#include "kernels/apps/cryoem/align/averages.hpp"
#include "kernels/apps/cryoem/align/references.hpp"
#include "kernels/apps/cryoem/maps/map_file.hpp"
#include "kernels/apps/cryoem/maps/sums.hpp"
#include "kernels/apps/cryoem/options.hpp"
#include "kernels/apps/cryoem/preparation/survey.hpp"
#include "kernels/apps/cryoem/search/climber.hpp"
#include "kernels/apps/cryoem/shares.hpp"
#include "kernels/formats/envelope.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::cryoem {
namespace {

constexpr int references_climbed = 3;

std::uint64_t pack_memory_bytes(const References& references, const Box& box) {
  constexpr std::uint64_t for_class_sums = 512 << 20;
  const std::uint64_t for_map = references.is_map() ? volume_work_bytes(box.size, box.nyquist()) / 2 : 0;
  return references.memory_bytes() + for_map + for_class_sums;
}

// A device keeps this from pack to pack.
class Aligner {
 public:
  Aligner(Workshop& shop, const tg::Pack& pack, const Dataset& share, Shells weights)
      : shop_(shop),
        references_(pack.params(), pack.inputs(), share.box),
        noise_{std::move(weights)},
        model_(references_.model(shop.engine(), share.preparation)),
        matcher_(shop.engine(), references_.grid(), model_, references_.views(), noise_,
                 read_precision(pack.params())),
        climber_(shop.engine(), model_, noise_, share.box.nyquist()),
        max_shift_(static_cast<float>(read_max_shift(pack.params(), share.box))) {}

  // Gives the poses as the user should have them, and leaves the share with those in the references' planes.
  Posed align(Dataset& share) {
    for (Particle& particle : share.particles) particle.pose = {};
    shop_.for_each_chunk(share, share.particles, share.box.nyquist(),
                         [&](std::span<Particle> chunk, const Array& pixels, const Spectra& images) {
                           climb_to_best(shop_.engine(), climber_, images, chunk,
                                         matcher_.match(chunk, pixels, references_climbed),
                                         references_.grid().rings);
                         });
    std::vector<Particle> posed;
    for (Particle& particle : share.particles) {
      Pose& pose = particle.pose;
      pose.origin_x = std::clamp(pose.origin_x, -max_shift_, max_shift_);
      pose.origin_y = std::clamp(pose.origin_y, -max_shift_, max_shift_);
      posed.emplace_back(particle).pose = references_.in_users_frame(pose);
      pose = references_.in_plane(pose);
    }
    return {posed};
  }

  std::size_t classes() const { return references_.views().size(); }

 private:
  Workshop& shop_;
  References references_;
  Noise noise_;
  Spectra model_;
  Matcher matcher_;
  Climber climber_;
  float max_shift_;
};

struct Match {
  Share share;
  tg::Shared<Shells> weights;

  struct Result {
    ClassSums sum;
    Posed posed;
    Repairs repairs;
  };

  std::vector<FileExtent> reads() const { return share.extents; }

  Result compute(tg::Pack& pack) const {
    Dataset dataset = share.dataset;
    Workshop& shop = Workshop::of(pack, dataset.box);
    Aligner& aligner = pack.kept([&] { return Aligner(shop, pack, dataset, pack.load(weights)); });
    Posed posed = aligner.align(dataset);
    return {sum_classes(shop, dataset, aligner.classes()), std::move(posed),
            shop.feed().repairs_of(dataset.particles)};
  }
};

struct Average {
  Box box;

  struct Result {
    Averages averages;
  };

  static std::vector<FileExtent> reads() { return {}; }
  Result compute(tg::Pack& pack, const ClassSums& sums) const { return {average(sums, box, pack.threads())}; }
};

struct PublishClasses {
  tg::Shared<Dataset> particles;

  tg::Next next(tg::Plan& plan, const tg::Results<Match>& shares,
                const tg::Results<Average>& averaged) const {
    Dataset dataset = plan.load(particles);
    const Box& box = dataset.box;
    adopt_poses(plan, shares.each(&Match::Result::posed), dataset);
    publish_particles(plan, "aligned.star", dataset, {.reference = true});

    const tg::Shared stored = averaged.only(&Average::Result::averages);
    const std::vector<float> pixels = plan.load(stored).pixels;
    const Shape shape{static_cast<int>(pixels.size() / box.pixels()), box.size, box.size};
    plan.write_output("averages.mrcs",
                      mrc_stack_envelope(shape, box.pixel_angstroms, Statistics::of(pixels)).header);
    plan.add_output("averages.mrcs", stored);
    preview_images(plan, pixels, box);
    plan.sum(shares.each(&Match::Result::repairs)).report(plan);
    return plan.done();
  }
};

struct Align {
  static tg::Description describe() {
    return {
        .name = "align",
        .version = 3,
        .summary =
            "Align cryo-EM particle images to references, or to the views of a map, and average each class",
        .example =
            "traygrid run align particles.star --references classes.mrcs --out aligned\n"
            "traygrid run align particles.star --references map.mrc --angle-step 5 --out aligned",
        .options = with_preparation_options(
            {tg::file_argument("particles", "PARTICLES",
                               "a STAR or .cs file, or a stack of images; poses in it are ignored"),
             {.name = "references",
              .type = TG_FILE,
              .flags = TG_REQUIRED,
              .placeholder = "STACK|STAR|MAP",
              .help = "images without a CTF, or a map to project"},
             tg::number("angle-step", "DEG", {0.25, 45},
                        "the spacing of the search, and of a map's views; by default 2 for images and 7.5 "
                        "for a map. The best poses are then refined to a fraction of it"),
             max_shift_option(),
             symmetry_option(),
             precision_option(),
             reference_pixel_option(),
             symmetry_check_option()})};
  }

  static std::vector<std::string> check(const tg::Step& step) {
    const Dataset dataset = read_particles(step.params(), step.inputs()).dataset;
    std::vector<std::string> files = files_of(step.option("particles"), dataset);
    std::ranges::copy(References(step.params(), step.inputs(), dataset.box).files(),
                      std::back_inserter(files));
    return files;
  }

  static tg::Next begin(tg::Plan& plan) {
    constexpr double seconds_a_reference = 2e-9;  // This too is for each pixel.
    ParticleFile file = read_particles(plan.params(), plan.inputs());
    survey_images(file, Use::search, plan.params(), plan.inputs());
    const Dataset& dataset = file.dataset;
    const References references(plan.params(), plan.inputs(), dataset.box);
    const std::size_t classes = references.views().size();
    const tg::Shared weights = plan.share(whitening_weights(dataset, plan.inputs()));
    plan.warn(file.warnings);
    plan.warn(references.inspect(plan.params(), dataset.preparation));
    plan.report("particles", dataset.particles.size());
    plan.report("references", classes);

    const std::size_t count = dataset.particles.size();
    const std::uint64_t class_bytes = dataset.box.pixels() * sizeof(float);
    // A pack returns only the classes that it has members of.
    const std::size_t filled = std::min(classes, count / plan.pool().slots().size() + 1);
    const double seconds_a_pixel = searching_seconds + seconds_a_reference * static_cast<double>(classes);
    const Sharing sharing{cost_of_images(dataset.box, count, seconds_a_pixel, filled * class_bytes),
                          references.files()};
    plan.need_memory(pack_memory_bytes(references, dataset.box) + classes * class_bytes);
    return map_shares<Match>(plan, dataset, sharing, weights)
        .reduce(Average{dataset.box})
        .then(PublishClasses{plan.share(dataset)});
  }
};

}  // namespace
}  // namespace traygrid::cryoem

TRAYGRID_PLUGIN(traygrid::cryoem::Align)
