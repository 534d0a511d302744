// Decides from a sample of the images how all of them are to be prepared.
#pragma once

#include "common/base/params.hpp"
#include "kernels/apps/cryoem/particles/particle_file.hpp"
#include "kernels/kit/description.hpp"

namespace traygrid::cryoem {

// An app's own options, followed by those that turn the preparation off.
std::vector<tg::Option> with_preparation_options(std::vector<tg::Option> options);

// What the images are prepared for. A search needs corners of zero; a sum takes a clean background as it is.
enum class Use : std::uint8_t { search, sum };

// Sets the dataset's preparation, and adds a warning for each correction. Clean images get neither.
void survey_images(ParticleFile& file, Use use, const Params& params, const Files& inputs);

}  // namespace traygrid::cryoem
