#include "kernels/apps/cryoem/classify/class_options.hpp"

#include <algorithm>

#include "common/base/app_description.hpp"
#include "common/base/error.hpp"
#include "kernels/apps/cryoem/maps/map.hpp"

namespace traygrid::cryoem {
namespace {

int read_radius(const Params& params, const Box& box) {
  constexpr double usual_angstroms = 10;
  constexpr double usual_least_radius = 20;
  constexpr double usual_most_radius = 42;
  const auto given = bounded_param(params, "resolution", box.pixel_angstroms, box.angstroms());
  const double radius =
      given ? box.angstroms() / *given
            : std::clamp(box.angstroms() / usual_angstroms, usual_least_radius, usual_most_radius);
  return std::min(std::max(static_cast<int>(radius), least_class_radius), box.nyquist() - 1);
}

}  // namespace

tg::Option class_iterations_option() {
  return tg::integer("iterations", {4, 200}, "of the sorting; by default 16");
}

tg::Option class_resolution_option() {
  return tg::number(
      "resolution", "ANGSTROM", {},
      "the finest detail that tells classes apart; by default 10, but from 20 to 42 cycles across the box");
}

ClassOptions ClassOptions::of(const Params& params, const Dataset& dataset, int usual_classes) {
  constexpr std::size_t least_members = 4;
  ClassOptions options{SearchOptions::of(params, dataset.box),
                       static_cast<int>(find_param<double>(params, "classes").value_or(usual_classes)),
                       read_radius(params, dataset.box)};
  if (const auto count = find_param<double>(params, "iterations"))
    options.iterations = static_cast<int>(*count);
  const std::size_t particles = dataset.particles.size();
  if (const std::size_t most = std::max<std::size_t>(particles / least_members, 1);
      std::cmp_greater(options.classes, most))
    throw bad_input("{} particles are too few for {} classes: give --classes {} at most", particles,
                    options.classes, most);
  return options;
}

int ClassOptions::box(const Box& whole) const { return least_box(whole.size, radius * 3 / 2 - 1); }

}  // namespace traygrid::cryoem
