#include <algorithm>

#include "kernels/cryoem/apps.hpp"
#include "kernels/cryoem/options.hpp"
#include "kernels/cryoem/preparation/survey.hpp"
#include "kernels/cryoem/refine/halves.hpp"
#include "kernels/cryoem/refine/planning.hpp"
#include "kernels/cryoem/shares.hpp"
#include "kernels/formats/agreement.hpp"

namespace traygrid::cryoem {
namespace {

std::vector<Option> refine_options() {
  using enum Option::Type;
  return {
      particles_option(
          "a STAR or .cs file, or a stack of images; poses in it are ignored, and rlnRandomSubset is kept"),
      {.name = "reference",
       .type = file,
       .placeholder = "MAP",
       .help = "the map to start from",
       .required = true},
      {.name = "lowpass",
       .type = number,
       .placeholder = "ANGSTROM",
       .help = "the resolution that the reference is first filtered to; by default 40, or a sixth of a "
               "smaller box"},
      {.name = "iterations",
       .type = integer,
       .placeholder = "N",
       .help = "by default, until the resolution stops improving"},
      symmetry_option(),
      {.name = "diameter",
       .type = number,
       .placeholder = "ANGSTROM",
       .help = "the particle's; the references are cleared outside it. By default the box"},
      {.name = "mask",
       .type = file,
       .placeholder = "MAP",
       .help = "values from 0 to 1 to multiply the references by"},
      {.name = "angle-step",
       .type = number,
       .placeholder = "DEG",
       .help = "the finest spacing of the searches over all views, which come before the local ones; by "
               "default 7.5"},
      max_shift_option(),
      precision_option(),
      reference_pixel_option(),
      symmetry_check_option(),
      flag_option("no-regrouping",
                  "take the halves from rlnRandomSubset, or else by turns, even where that parts copies"),
      flag_option("no-resolution-check", "write the maps even if the images earn no resolution")};
}

class RefineApp final : public App {
 public:
  AppDescription describe() const override {
    return {
        .name = "refine",
        .version = 2,
        .summary =
            "Find the poses of cryo-EM particle images and their 3D map, by projection matching on two "
            "halves",
        .examples = {"traygrid run refine Extract/job007/particles.star --reference start.mrc --out refined",
                     "traygrid run refine particles.star --reference start.mrc --lowpass 30 --symmetry D2 "
                     "--diameter 200 --out refined"},
        .options = with_preparation_options(refine_options())};
  }

  std::vector<std::string> check(const Params& params, const Files& inputs) const override {
    std::vector<std::string> files =
        files_of(read_text(params, "particles"), read_refinement_input(params, inputs).dataset);
    std::ranges::copy(maps_of(params), std::back_inserter(files));
    return files;
  }

  Plan plan(const PlanContext& context) override { return plan_refinement(context); }

  void compute(const PackContext& context) override {
    const Assignment assignment(context.instructions);
    Dataset share = assignment.load_share(context.made);
    if (!shop_) shop_.emplace(make_engine(context.device, share.box.size), context.inputs);
    Halves halves(*shop_, context, share);
    const auto second =
        std::ranges::stable_partition(share.particles, [](const Particle& each) { return each.half == 0; });
    const std::array<std::span<Particle>, 2> members{std::span(share.particles.begin(), second.begin()),
                                                     second};

    std::array<Map, 2> maps;
    std::array<Map, 2> free_maps;
    for (int half = 0; half < 2; ++half) {
      Sums sums = assignment.merges() ? Sums(halves.lattice()) : halves.search(share, members[half], half);
      maps[half] = solve_or_save(sums, of_half("sums", half), shop_->engine(), context);
      if (!maps[half].empty()) free_maps[half] = halves.free_map(std::move(sums));
    }
    if (assignment.share) {
      save_posed(share.particles, *assignment.share, context.outputs);
      shop_->feed().repairs_of(share.particles).save(*assignment.share, context.outputs);
    }
    if (!maps[0].empty()) halves.compare(maps, std::move(free_maps));
  }

  // Sums and maps follow from the poses, of which a few may differ. The evidence jumps where a curve
  // crosses its threshold, so the curves and maps stand in for it.
  bool agree(const std::string& name, const Source& one, const Source& other) const override {
    if (name == "evidence") return one.size() == other.size();
    return is_posed_file(name) ? posed_files_agree(one, other) : floats_agree(one, other, {.norm = 0.2});
  }

 private:
  std::optional<Workshop> shop_;
};

}  // namespace

std::unique_ptr<App> make_refine_app() { return std::make_unique<RefineApp>(); }

}  // namespace traygrid::cryoem
