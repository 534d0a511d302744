// Reads particles' images, and makes of each what all apps compute on: a white particle on a background of
// zero, at the scale of the others, in the dataset's box, and with its plain CTF.
#pragma once

#include "kernels/apps/cryoem/particles/dataset.hpp"
#include "kernels/apps/cryoem/preparation/repairs.hpp"
#include "kernels/apps/cryoem/preparation/spectrum_mender.hpp"
#include "kernels/formats/image_stack.hpp"

namespace traygrid::cryoem {

// One thread at a time may use it. It keeps the last stack open.
class Preparer {
 public:
  Preparer(const Dataset& dataset, const Files& inputs) : dataset_(dataset), inputs_(inputs) {}

  // Fills `image`, which has the particle's stored box. Throws bad_input if it holds anything but finite
  // numbers.
  void read_stored(const Particle& particle, std::span<float> image);

  // Fills `image`, which has the dataset's box.
  Repairs read(const Particle& particle, std::span<float> image);

 private:
  Repairs normalise(std::span<float> image, int box, bool zeroes_corners) const;

  const Dataset& dataset_;
  const Files& inputs_;
  int stack_number_ = -1;
  std::shared_ptr<const ImageStack> stack_;
  SpectrumMender mender_{dataset_};
};

}  // namespace traygrid::cryoem
