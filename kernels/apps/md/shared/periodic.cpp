#include "kernels/apps/md/shared/periodic.hpp"

#include <fmt/core.h>

namespace traygrid::md {

tg::Option no_images_option() { return tg::flag("no-images", "leave out the atoms' periodic images"); }

bool has_images(tg::Plan& plan, const System& system) {
  const Run& run = system.trajectory;
  if (plan.option<bool>("no-images") || system.structure.is_experimental) return false;
  const Frame& last = run.frames.back();
  if (plan.has_option("cell") || !last.cell ||
      !is_turned_against_cell(system.structure, open_frames(plan.inputs(), run)(last), last))
    return true;
  plan.warn(
      fmt::format("the atoms of {} overlap with their periodic images, as when frames were fitted and their "
                  "cell was not turned with them, so the cell is ignored; --cell insists on one",
                  run.name_of(last)));
  return false;
}

bool needs_unwrapping(const tg::Plan& plan, const System& system) {
  return system.structure.cell && !system.structure.is_experimental && !plan.option<bool>("no-unwrap");
}

void report_unwrapping(tg::Plan& plan, double unwrapped_frames, std::uint64_t frames) {
  if (unwrapped_frames == 0) return;
  plan.report("unwrapped_frames", unwrapped_frames);
  plan.warn(fmt::format(
      "in {:.0f} of {} frames, atoms that had crossed the periodic cell's faces were brought back "
      "to their molecules; --no-unwrap leaves them",
      unwrapped_frames, frames));
}

void warn_of_moving_selections(tg::Plan& plan, const System& system,
                               const std::vector<std::string>& options) {
  for (const std::string& option : options) {
    if (system.trajectory.frames.size() > 1 && plan.has_option(option) &&
        depends_on_positions(plan.option(option)))
      plan.warn(fmt::format("--{} chose its atoms where the first frame has them, and keeps those", option));
  }
}

}  // namespace traygrid::md
