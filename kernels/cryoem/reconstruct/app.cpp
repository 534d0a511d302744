// `fourier` is a round of packs that each sum their share, and then one pack that adds the sums and solves. A
// lone pack does both. The iterative methods take a round for each step.
#include "common/base/error.hpp"
#include "kernels/binary_files.hpp"
#include "kernels/cryoem/apps.hpp"
#include "kernels/cryoem/maps/map_file.hpp"
#include "kernels/cryoem/maps/sums.hpp"
#include "kernels/cryoem/options.hpp"
#include "kernels/cryoem/preparation/survey.hpp"
#include "kernels/cryoem/reconstruct/iterative.hpp"
#include "kernels/cryoem/reconstruct/pose_checks.hpp"
#include "kernels/cryoem/shares.hpp"
#include "kernels/formats/agreement.hpp"

namespace traygrid::cryoem {
namespace {

constexpr int sirt_iterations = 50;
constexpr int art_iterations = 8;
constexpr int most_iterations = 1000;

// Nothing for the direct method.
std::optional<Iterations> read_iterations(const Params& params) {
  const std::string method = read_text(params, "method");
  const auto given = read_number(params, "iterations", 1, most_iterations);
  const std::size_t order = read_symmetry(params).size();
  if (method == "fourier") return std::nullopt;
  const bool in_blocks = method == "art";
  return Iterations{in_blocks, static_cast<int>(given.value_or(in_blocks ? art_iterations : sirt_iterations)),
                    order};
}

void check_poses_suit_symmetry(const Dataset& dataset, const PlanContext& context) {
  const Params& params = context.params;
  if (read_flag(params, "no-symmetry-check") ||
      !does_symmetry_harm(dataset, read_symmetry(params), context.inputs))
    return;
  throw bad_input(
      "the images at their poses in {} do not have the symmetry {} on RELION's axes: correct --symmetry, "
      "have 'refine' "
      "find poses for it, or give --no-symmetry-check to impose it all the same",
      read_text(params, "particles"), read_text(params, "symmetry"));
}

ParticleFile read_posed_particles(const Params& params, const Files& inputs) {
  const std::string name = read_text(params, "particles");
  ParticleFile file = read_particles(params, inputs);
  if (!file.has_angles) {
    throw bad_input(
        "{} gives no rlnAngleRot, rlnAngleTilt and rlnAnglePsi: 'align' or 'refine' finds the poses", name);
  }
  check_views_differ(name, file.dataset.particles);
  if (!file.has_origins) {
    file.warnings.push_back(
        fmt::format("{} gives angles but no origins (rlnOriginXAngst and rlnOriginYAngst), so the particles "
                    "were taken to be "
                    "centred; if they are not, 'refine' finds the origins",
                    name));
  }
  if (!read_iterations(params) && params.contains("iterations"))
    file.warnings.emplace_back("--iterations was ignored: it is for --method sirt or art");
  return file;
}

Lattice lattice_of(const Box& box) { return Lattice::padded(box.size, box.nyquist(), true); }

Plan plan_direct(const Dataset& dataset, const PlanContext& context) {
  const Box& box = dataset.box;
  if (context.made.is_file("map")) {
    const Map map = read_values<float>(context.made, "map");
    return {.outputs = {publish_map("map.mrc", "map", map, box, context.outputs),
                        preview_map(map, box, context.outputs)}};
  }
  Plan plan{.pack_memory_bytes = volume_work_bytes(box.size, box.nyquist()), .keep = {"particles"}};
  if (context.round == 1) {
    plan.packs = share_out(dataset, {.result_bytes = Sums::bytes(lattice_of(box))}, context);
    plan.state = std::to_string(plan.packs.size());
  } else {
    dataset.save(context.outputs, "box", {});
    plan.packs = {merging_pack(std::stoi(context.state), {"sums"}, {.files = {"box"}})};
  }
  return plan;
}

Sums sum_share(Workshop& shop, Dataset& share, const std::vector<Rotation>& symmetry) {
  const int radius = share.box.nyquist();
  const Points points = disc_points(radius, Shells(radius + 1, 1));
  const Spectra sums = sum_volume(shop.engine(), lattice_of(share.box), [&](Spectra& slab) {
    shop.add_images(share, share.particles, radius, points, symmetry, nullptr, slab);
  });
  return Sums(sums, shop.engine().appetite().searchers);
}

class ReconstructApp final : public App {
 public:
  AppDescription describe() const override {
    return {.name = "reconstruct",
            .version = 2,
            .summary = "Reconstruct a 3D map from cryo-EM particle images whose poses are known",
            .examples = {"traygrid run reconstruct Refine3D/job012/run_data.star --symmetry D2 --out map",
                         "traygrid run reconstruct particles.star --method sirt --iterations 100 --out map"},
            .options = with_preparation_options(
                {particles_option(
                     "a STAR or .cs file with angles; the CTF is corrected if it has defocus columns"),
                 {.name = "method",
                  .type = Option::Type::choice,
                  .placeholder = "NAME",
                  .help = "direct inversion, or iterations over all images at once or block by block",
                  .fallback = std::string("fourier"),
                  .choices = {"fourier", "sirt", "art"}},
                 {.name = "iterations",
                  .type = Option::Type::integer,
                  .placeholder = "N",
                  .help = fmt::format("passes over the images; by default {} for sirt and {} for art",
                                      sirt_iterations, art_iterations)},
                 symmetry_option(),
                 symmetry_check_option()})};
  }

  std::vector<std::string> check(const Params& params, const Files& inputs) const override {
    return files_of(read_text(params, "particles"), read_posed_particles(params, inputs).dataset);
  }

  Plan plan(const PlanContext& context) override {
    const bool is_first = context.round == 1;
    ParticleFile file = is_first ? read_posed_particles(context.params, context.inputs)
                                 : ParticleFile{Dataset::load(context.made, "particles")};
    const Dataset& dataset = file.dataset;
    if (is_first) {
      survey_images(file, Use::sum, context.params, context.inputs);
      check_poses_suit_symmetry(dataset, context);
      dataset.save(context.outputs, "particles", dataset.particles);
    }
    const auto iterations = read_iterations(context.params);
    Plan plan = iterations ? plan_iteration(dataset, *iterations, context) : plan_direct(dataset, context);
    if (is_first) plan.output_bytes = dataset.box.voxels() * sizeof(float);
    if (is_first) plan.warnings = file.warnings;
    if (!iterations && context.round == 2)
      Repairs::gather(std::stoi(context.state), context.made).report(plan);
    plan.figures["particles"] = static_cast<double>(dataset.particles.size());
    return plan;
  }

  void compute(const PackContext& context) override {
    const Assignment assignment(context.instructions);
    Dataset share = assignment.load_share(context.made);
    if (!shop_) shop_.emplace(make_engine(context.device, share.box.size), context.inputs);
    const std::vector<Rotation> symmetry = read_symmetry(context.params);
    if (read_iterations(context.params)) return compute_correction(*shop_, share, symmetry, context);

    Sums sums = assignment.merges() ? Sums(lattice_of(share.box)) : sum_share(*shop_, share, symmetry);
    if (assignment.share) shop_->feed().repairs_of(share.particles).save(*assignment.share, context.outputs);
    const Map map = solve_or_save(sums, "sums", shop_->engine(), context);
    if (!map.empty()) write_values(context.outputs, "map", map);
  }

  bool agree(const std::string& /*name*/, const Source& one, const Source& other) const override {
    return floats_agree(one, other, {.norm = 1e-3});
  }

 private:
  std::optional<Workshop> shop_;
};

}  // namespace

std::unique_ptr<App> make_reconstruct_app() { return std::make_unique<ReconstructApp>(); }

}  // namespace traygrid::cryoem
