// What the user gets of `Sharpen`.
#pragma once

#include "kernels/apps/cryoem/postprocess/sharpening.hpp"
#include "kernels/kit/rounds.hpp"

namespace traygrid::cryoem {

// Writes the maps, the curves and the figures. Throws bad_input if there is no resolution.
void publish_sharpened(tg::Plan& plan, const Box& box, const tg::Results<Sharpen>& results);

}  // namespace traygrid::cryoem
