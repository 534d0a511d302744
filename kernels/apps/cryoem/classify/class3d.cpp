#include "kernels/apps/cryoem/classify/classes.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::cryoem {
namespace {

struct Class3d {
  static tg::Description describe() {
    tg::Option reference = reference_option();
    reference.flags = TG_REQUIRED;
    return {.name = "class3d",
            .summary = "Sort cryo-EM particle images into 3D classes, each with its map, and set junk apart",
            .example =
                "traygrid run class3d particles.star --reference start.mrc --classes 4 --out classes\n"
                "traygrid run select classes/classified.star --keep 1 --out selected",
            .options = with_refinement_options(
                {particles_option(), reference,
                 tg::integer("classes", {1, most_map_classes},
                             "how many, of which the last takes the junk if there is any", 4),
                 class_iterations_option(), class_resolution_option(), low_pass_option(), mask_option(),
                 reference_pixel_option(), symmetry_check_option()}),
            .tolerance = refinement_tolerance};
  }

  static std::vector<std::string> check(const tg::Step& step) { return check_map_classes(step); }

  static tg::Next begin(tg::Plan& plan) {
    const Dataset whole = prepare_refinement_input(plan).dataset;
    return classify_maps(plan, whole, read_refinement_start(plan, whole), false);
  }
};

}  // namespace
}  // namespace traygrid::cryoem

TRAYGRID_PLUGIN(traygrid::cryoem::Class3d)
