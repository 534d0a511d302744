// Splits particles into two halves that share no noise, since noise that both have counts as signal.
#pragma once

#include "kernels/apps/cryoem/particles/particle_file.hpp"

namespace traygrid::cryoem {

// Copies of an image, picks of one spot and the segments of a tube always fall in one half. Where the file
// gives no halves, so do the particles of a micrograph, unless that would leave one half too small. Adds a
// warning if it has found copies, or has overruled the file.
void separate_halves(ParticleFile& file, const Files& files);

}  // namespace traygrid::cryoem
