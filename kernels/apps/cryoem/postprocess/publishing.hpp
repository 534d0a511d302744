// The plan steps before and after `Sharpen`.
#pragma once

#include "kernels/apps/cryoem/postprocess/sharpening.hpp"
#include "kernels/kit/rounds.hpp"

namespace traygrid::cryoem {

tg::Round<Sharpen> plan_sharpening(tg::Plan& plan, const Sharpen& stage);

// Writes the maps, the curves and the figures. Throws bad_input if there is no resolution.
void publish_sharpened(tg::Plan& plan, const Box& box, const tg::Results<Sharpen>& results);

// Writes views.svg.
void publish_views(tg::Plan& plan, std::span<const Particle> particles);

}  // namespace traygrid::cryoem
