// `fourier` sums each share of the images, and solves for the map. The iterative methods take a round for
// each step.
#include "common/base/error.hpp"
#include "kernels/apps/cryoem/maps/map_file.hpp"
#include "kernels/apps/cryoem/maps/sums.hpp"
#include "kernels/apps/cryoem/options.hpp"
#include "kernels/apps/cryoem/preparation/survey.hpp"
#include "kernels/apps/cryoem/reconstruct/iterative.hpp"
#include "kernels/apps/cryoem/reconstruct/pose_checks.hpp"
#include "kernels/apps/cryoem/shares.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::cryoem {
namespace {

constexpr int sirt_iterations = 50;
constexpr int art_iterations = 8;

// Nothing for the direct method.
std::optional<Iterations> read_iterations(const Params& params) {
  const std::string method = text_param(params, "method");
  const auto given = find_param<double>(params, "iterations");
  const std::size_t order = read_symmetry(params).size();
  if (method == "fourier") return std::nullopt;
  const bool in_blocks = method == "art";
  return Iterations{in_blocks, static_cast<int>(given.value_or(in_blocks ? art_iterations : sirt_iterations)),
                    order};
}

ParticleFile read_posed_particles(const Params& params, const Files& inputs) {
  const std::string name = text_param(params, "particles");
  ParticleFile file = read_particles(params, inputs);
  if (!file.has_angles) {
    throw bad_input(
        "{} gives no rlnAngleRot, rlnAngleTilt and rlnAnglePsi: 'align' or 'refine' finds the poses", name);
  }
  check_views_differ(name, file.dataset.particles);
  if (!file.has_origins) {
    file.warnings.push_back(
        fmt::format("{} gives angles but no origins (rlnOriginXAngst and rlnOriginYAngst), so the particles "
                    "were taken to be centred; if they are not, 'refine' finds the origins",
                    name));
  }
  if (!read_iterations(params) && params.contains("iterations"))
    file.warnings.emplace_back("--iterations was ignored: it is for --method sirt or art");
  return file;
}

Lattice lattice_of(const Box& box) { return Lattice::padded(box.size, box.nyquist(), true); }

struct BackProject {
  Share share;

  struct Result {
    Sums::Layers sum;
    Repairs repairs;
  };

  std::vector<FileExtent> reads() const { return share.extents; }

  Result compute(tg::Pack& pack) const {
    Dataset dataset = share.dataset;
    Workshop& shop = Workshop::of(pack, dataset.box);
    const int radius = dataset.box.nyquist();
    const Points points = disc_points(radius, Shells(radius + 1, 1));
    const Spectra sums = sum_volume(shop.engine(), lattice_of(dataset.box), [&](Spectra& slab) {
      shop.add_images(dataset, dataset.particles, radius, points, read_symmetry(pack.params()), nullptr,
                      slab);
    });
    return {Sums(sums, shop.engine().sizes().searchers).layers(), shop.feed().repairs_of(dataset.particles)};
  }
};

struct Invert {
  Box box;

  struct Result {
    Map map;
  };

  static std::vector<FileExtent> reads() { return {}; }

  Result compute(tg::Pack& pack, Sums::Layers sum) const {
    return {Sums(lattice_of(box), std::move(sum)).solve(Workshop::of(pack, box).engine())};
  }
};

struct PublishMap {
  Box box;

  tg::Next next(tg::Plan& plan, const tg::Results<BackProject>& shares,
                const tg::Results<Invert>& solved) const {
    plan.sum(shares.each(&BackProject::Result::repairs)).report(plan);
    preview_map(plan, publish_map(plan, {"map.mrc"}, solved.only(&Invert::Result::map), box), box);
    return plan.done();
  }
};

struct Reconstruct {
  static tg::Description describe() {
    return {.name = "reconstruct",
            .version = 3,
            .summary = "Reconstruct a 3D map from cryo-EM particle images whose poses are known",
            .example =
                "traygrid run reconstruct Refine3D/job012/run_data.star --symmetry D2 --out map\n"
                "traygrid run reconstruct particles.star --method sirt --iterations 100 --out map",
            .options = with_preparation_options(
                {tg::file_argument(
                     "particles", "PARTICLES",
                     "a STAR or .cs file with angles; the CTF is corrected if it has defocus columns"),
                 tg::choice("method", "fourier|sirt|art",
                            "direct inversion, or iterations over all images at once or block by block"),
                 tg::integer("iterations", {1, 1000},
                             fmt::format("passes over the images; by default {} for sirt and {} for art",
                                         sirt_iterations, art_iterations)),
                 symmetry_option(), symmetry_check_option()}),
            .tolerance = 1e-3};
  }

  static std::vector<std::string> check(const tg::Step& step) {
    return files_of(step.option("particles"), read_posed_particles(step.params(), step.inputs()).dataset);
  }

  static tg::Next begin(tg::Plan& plan) {
    ParticleFile file = read_posed_particles(plan.params(), plan.inputs());
    survey_images(file, Use::sum, plan.params(), plan.inputs());
    const Dataset& dataset = file.dataset;
    const Box& box = dataset.box;
    check_poses_suit_symmetry(dataset, plan.params(), plan.inputs());
    plan.warn(file.warnings);
    plan.report("particles", dataset.particles.size());
    plan.expect_output(box.voxels() * sizeof(float));
    if (const auto iterations = read_iterations(plan.params()))
      return begin_iterations(plan, dataset, *iterations);

    plan.need_memory(volume_work_bytes(box.size, box.nyquist()));
    const double seconds_a_pixel =
        reading_seconds + summing_seconds * static_cast<double>(read_symmetry(plan.params()).size());
    Sharing sharing{
        cost_of_images(box, dataset.particles.size(), seconds_a_pixel, Sums::bytes(lattice_of(box)))};
    sharing.cost.seconds_each = clearing_seconds * static_cast<double>(box.voxels());
    return map_shares<BackProject>(plan, dataset, sharing).reduce(Invert{box}).then(PublishMap{box});
  }
};

}  // namespace
}  // namespace traygrid::cryoem

TRAYGRID_PLUGIN(traygrid::cryoem::Reconstruct)
