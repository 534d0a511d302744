// Decides from a sample of the images how all of them are to be prepared.
#pragma once

#include "common/base/app_description.hpp"
#include "kernels/cryoem/particles/particle_file.hpp"

namespace traygrid::cryoem {

// An app's own options, followed by those that turn the preparation off.
std::vector<Option> with_preparation_options(std::vector<Option> options);

// What the images are prepared for. A search needs corners of zero; a sum takes a clean background as it is.
enum class Use : std::uint8_t { search, sum };

// Sets the dataset's preparation, and adds a warning for each correction. Clean images get neither.
void survey_images(ParticleFile& file, Use use, const Params& params, const Files& inputs);

}  // namespace traygrid::cryoem
