// What kernels outside the engine need of one on a GPU, to work on its arrays.
#pragma once

#include "kernels/cryoem/engine/engine.hpp"
#include "kernels/devices/gpu/gpu.hpp"

namespace traygrid::cryoem {

class GpuEngine : public Engine {
 public:
  virtual Gpu& gpu() = 0;

  // The second half of `find_peaks`. `column_peaks` is [reference][column].
  virtual std::vector<Peak> find_image_peaks(const RingShape& shape, int images, int references,
                                             const Array& column_peaks) = 0;
};

GpuBuffer* buffer_of(const Array& array);

std::unique_ptr<Engine> make_gpu_engine(Gpu& gpu, int box);

}  // namespace traygrid::cryoem
