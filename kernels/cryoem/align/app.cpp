// A round of packs that each align their share and sum its classes, and then one pack that averages those. A
// lone share is averaged by its own pack.
#include <algorithm>

#include "kernels/binary_files.hpp"
#include "kernels/cryoem/align/averages.hpp"
#include "kernels/cryoem/align/references.hpp"
#include "kernels/cryoem/apps.hpp"
#include "kernels/cryoem/maps/map_file.hpp"
#include "kernels/cryoem/maps/sums.hpp"
#include "kernels/cryoem/options.hpp"
#include "kernels/cryoem/preparation/survey.hpp"
#include "kernels/cryoem/search/climber.hpp"
#include "kernels/cryoem/shares.hpp"
#include "kernels/formats/agreement.hpp"

namespace traygrid::cryoem {
namespace {

constexpr int references_climbed = 3;
constexpr const char* lone_averages = "lone-averages";  // They vary with the search, as sums do.

std::uint64_t pack_memory_bytes(const References& references, const Box& box) {
  constexpr std::uint64_t for_class_sums = 512 << 20;
  const std::uint64_t for_map = references.is_map() ? volume_work_bytes(box.size, box.nyquist()) / 2 : 0;
  return references.memory_bytes() + for_map + for_class_sums;
}

Plan plan_search(const PlanContext& context) {
  ParticleFile file = read_particles(context.params, context.inputs);
  survey_images(file, Use::search, context.params, context.inputs);
  const Dataset& dataset = file.dataset;
  const References references(context.params, context.inputs, dataset.box);
  dataset.save(context.outputs, "particles", dataset.particles);
  write_values(context.outputs, "weights", whitening_weights(dataset, context.inputs));
  const Sharing sharing{.files = {"weights"}, .inputs = references.files()};
  Plan plan{.packs = share_out(dataset, sharing, context),
            .pack_memory_bytes = pack_memory_bytes(references, dataset.box),
            .keep = {"particles"},
            .figures = {{"particles", dataset.particles.size()}, {"references", references.views().size()}},
            .warnings = file.warnings};
  std::ranges::copy(references.inspect(context.params, dataset.preparation),
                    std::back_inserter(plan.warnings));
  plan.state = std::to_string(plan.packs.size());
  return plan;
}

Plan plan_outputs(const std::string& file, const Box& box, const PlanContext& context) {
  const std::vector<float> averages = read_values<float>(context.made, file);
  return {.outputs = {{"aligned.star", {"aligned.star"}},
                      publish_stack("averages.mrcs", file, averages, box, context.outputs),
                      preview_images(averages, box, context.outputs)}};
}

Plan plan_averaging(const PlanContext& context) {
  const int shares = std::stoi(context.state);
  Dataset dataset = Dataset::load(context.made, "particles");
  gather_posed(dataset, shares, context.made);
  write_posed_star(context.inputs, read_text(context.params, "particles"), dataset, {.reference = true},
                   context.outputs, "aligned.star");
  if (shares == 1) return plan_outputs(lone_averages, dataset.box, context);
  const References references(context.params, context.inputs, dataset.box);
  dataset.save(context.outputs, "box", {});
  Plan::Pack pack = merging_pack(shares, {"classes"}, {.files = {"box"}});
  pack.instructions["classes"] = static_cast<double>(references.views().size());
  return {.packs = {pack}, .pack_memory_bytes = references.memory_bytes(), .keep = {"box", "aligned.star"}};
}

// What serves all of a job's shares.
class Aligner {
 public:
  Aligner(Workshop& shop, const PackContext& context, const Box& box, const Preparation& preparation)
      : shop_(shop),
        references_(context.params, context.inputs, box),
        weights_(read_values<float>(context.made, "weights")),
        model_(references_.model(shop.engine(), preparation)),
        matcher_(shop.engine(), references_.grid(), model_, references_.views(), weights_,
                 read_precision(context.params)),
        climber_(shop.engine(), model_, weights_, box.nyquist()),
        max_shift_(static_cast<float>(read_max_shift(context.params, box))) {}

  void align(Dataset& share, int number, Outputs& outputs) {
    for (Particle& particle : share.particles) particle.pose = {};
    shop_.for_each_chunk(share, share.particles, share.box.nyquist(),
                         [&](std::span<Particle> chunk, const Array& pixels, const Spectra& images) {
                           climber_.climb(images, chunk, matcher_.match(chunk, pixels, references_climbed),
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
    save_posed(posed, number, outputs);
    shop_.feed().repairs_of(share.particles).save(number, outputs);
  }

  std::size_t classes() const { return references_.views().size(); }

 private:
  Workshop& shop_;
  References references_;
  Shells weights_;
  Spectra model_;
  Matcher matcher_;
  Climber climber_;
  float max_shift_;
};

class AlignApp final : public App {
 public:
  AppDescription describe() const override {
    return {
        .name = "align",
        .version = 2,
        .summary =
            "Align cryo-EM particle images to references, or to the views of a map, and average each class",
        .examples = {"traygrid run align particles.star --references classes.mrcs --out aligned",
                     "traygrid run align particles.star --references map.mrc --angle-step 5 --out aligned"},
        .options = with_preparation_options(
            {particles_option("a STAR or .cs file, or a stack of images; poses in it are ignored"),
             {.name = "references",
              .type = Option::Type::file,
              .placeholder = "STACK|STAR|MAP",
              .help = "images without a CTF, or a map to project",
              .required = true},
             {.name = "angle-step",
              .type = Option::Type::number,
              .placeholder = "DEG",
              .help = "the spacing of the search, and of a map's views; by default 2 for images and 7.5 "
                      "for a map. The best poses are then refined to a fraction of it"},
             max_shift_option(),
             symmetry_option(),
             precision_option(),
             reference_pixel_option(),
             symmetry_check_option()})};
  }

  std::vector<std::string> check(const Params& params, const Files& inputs) const override {
    const std::string name = read_text(params, "particles");
    const Dataset dataset = read_particles(params, inputs).dataset;
    std::vector<std::string> files = files_of(name, dataset);
    std::ranges::copy(References(params, inputs, dataset.box).files(), std::back_inserter(files));
    return files;
  }

  Plan plan(const PlanContext& context) override {
    if (context.round == 1) return plan_search(context);
    if (context.round == 2) {
      Plan plan = plan_averaging(context);
      Repairs::gather(std::stoi(context.state), context.made).report(plan);
      return plan;
    }
    return plan_outputs("averages", Dataset::load(context.made, "box").box, context);
  }

  void compute(const PackContext& context) override {
    const Assignment assignment(context.instructions);
    if (assignment.merges()) return merge(assignment, context);
    Dataset share = assignment.load_share(context.made);
    if (!aligner_) {
      shop_.emplace(make_engine(context.device, share.box.size), context.inputs);
      aligner_.emplace(*shop_, context, share.box, share.preparation);
    }
    aligner_->align(share, *assignment.share, context.outputs);
    if (assignment.is_alone()) return average_alone(share, context);
    const std::string name = of_share("classes", *assignment.share);
    sum_classes(*shop_, share, [&](ClassRecord record) { write_values(context.outputs, name, record); });
  }

  bool agree(const std::string& name, const Source& one, const Source& other) const override {
    if (is_posed_file(name)) return posed_files_agree(one, other);
    return name == "averages" ? floats_agree(one, other, {.norm = 1e-3}) : class_sums_agree(one, other);
  }

 private:
  static void merge(const Assignment& assignment, const PackContext& context) {
    ClassTotals totals(static_cast<std::size_t>(*find_param<double>(context.instructions, "classes")),
                       assignment.load_share(context.made).box);
    for (const std::string& name : of_shares("classes", assignment.shares))
      totals.add_file(*context.made.open(name));
    write_values(context.outputs, "averages", std::move(totals).averages(context.device.threads()));
  }

  void average_alone(Dataset& share, const PackContext& context) {
    ClassTotals totals(aligner_->classes(), share.box);
    sum_classes(*shop_, share, [&](ClassRecord record) { totals.add(record); });
    write_values(context.outputs, lone_averages, std::move(totals).averages(context.device.threads()));
  }

  std::optional<Workshop> shop_;
  std::optional<Aligner> aligner_;
};

}  // namespace

std::unique_ptr<App> make_align_app() { return std::make_unique<AlignApp>(); }

}  // namespace traygrid::cryoem
