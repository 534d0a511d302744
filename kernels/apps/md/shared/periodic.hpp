// Decides, in a job's first plan, what is to be done about the periodic cell.
#pragma once

#include "kernels/formats/molecules/system.hpp"
#include "kernels/formats/molecules/unwrapping.hpp"
#include "kernels/kit/plan.hpp"

namespace traygrid::md {

tg::Option no_images_option();

// Takes the cells out of the system's frames if they do not apply: that of a measured structure, or one that
// the frames were turned against, which earns a warning.
void drop_false_cells(const Params& params, const Files& inputs, System& system);

// Leaves the system its cells only if its atoms are to meet their periodic images.
void settle_images(const Params& params, const Files& inputs, System& system);

// Says whether there is a cell whose faces may have split molecules, and --no-unwrap is not given.
bool needs_unwrapping(const tg::Plan& plan, const System& system);

// Says that molecules were made whole, unless that was in no frame.
void report_unwrapping(tg::Plan& plan, double unwrapped_frames, std::uint64_t frames);

// Warns of those among the options whose selections could match other atoms in later frames.
void warn_of_moving_selections(tg::Plan& plan, const System& system, const std::vector<std::string>& options);

}  // namespace traygrid::md
