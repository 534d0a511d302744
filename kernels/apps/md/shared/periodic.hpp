// Decides, in a job's first plan, what is to be done about the periodic cell.
#pragma once

#include "kernels/formats/molecules/system.hpp"
#include "kernels/formats/molecules/unwrapping.hpp"
#include "kernels/kit/plan.hpp"

namespace traygrid::md {

tg::Option no_images_option();

// Says whether atoms meet the periodic images of others. If there is a cell that does not count, it warns
// why.
bool has_images(tg::Plan& plan, const System& system);

// Says whether there is a cell whose faces may have split molecules, and --no-unwrap is not given.
bool needs_unwrapping(const tg::Plan& plan, const System& system);

// Says that molecules were made whole, unless that was in no frame.
void report_unwrapping(tg::Plan& plan, double unwrapped_frames, std::uint64_t frames);

// Warns of those among the options whose selections could match other atoms in later frames.
void warn_of_moving_selections(tg::Plan& plan, const System& system, const std::vector<std::string>& options);

}  // namespace traygrid::md
