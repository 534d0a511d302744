// What an engine on a GPU offers besides, to code that fills its arrays or runs kernels of its own on them.
#pragma once

#include "kernels/apps/cryoem/engine/engine.hpp"
#include "kernels/devices/gpu/gpu.hpp"

namespace traygrid::cryoem {

class GpuEngine : public Engine {
 public:
  virtual Gpu& gpu() = 0;

  // Memory on the host that `write_aside` sends without a copy. It is good until the next call.
  virtual std::span<float> staging(std::size_t floats) = 0;

  // The second half of `find_peaks`. `column_peaks` is [reference][column].
  virtual std::vector<Peak> find_image_peaks(const RingShape& shape, int images, int references,
                                             const Array& column_peaks) = 0;
};

GpuBuffer* buffer_of(const Array& array);

std::unique_ptr<Engine> make_gpu_engine(Gpu& gpu, int box);

}  // namespace traygrid::cryoem
