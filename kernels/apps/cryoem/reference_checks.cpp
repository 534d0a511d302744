#include "kernels/apps/cryoem/reference_checks.hpp"

#include "common/base/error.hpp"
#include "kernels/apps/cryoem/options.hpp"
#include "kernels/apps/cryoem/preparation/image_statistics.hpp"

namespace traygrid::cryoem {

bool whiten(std::span<float> reference, const Preparation& preparation) {
  if (!preparation.is_white || !is_dark(reference)) return false;
  for (float& value : reference) value = -value;
  return true;
}

std::string whitening_warning(const std::string& name) {
  return fmt::format("{} is black on white, and was inverted to match; --contrast white leaves it as it is",
                     name);
}

std::optional<Placement> check_symmetry(const Params& params, const std::string& name, const Map& map,
                                        const Box& box) {
  if (is_set(params, "no-symmetry-check")) return std::nullopt;
  const SymmetryAxes axes = find_symmetry_axes(map, box.size, read_symmetry(params));
  if (!axes.is_symmetric) {
    throw bad_input(
        "{} does not have the symmetry {} about any axes: correct --symmetry, or give --no-symmetry-check to "
        "impose "
        "it all the same",
        name, text_param(params, "symmetry"));
  }
  return axes.placement;
}

}  // namespace traygrid::cryoem
