// Computes the packs of one scan on one device, and keeps what serves the next.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "kernels/app.hpp"
#include "kernels/devices/host_floats.hpp"
#include "kernels/fbp/job.hpp"

namespace traygrid::fbp {

class ScanPacks {
 public:
  ScanPacks(const Params& params, const Files& inputs, Device& device)
      : job_(params, inputs), device_(device) {}

  void compute(const Order& order, const Files& made, Outputs& outputs);

 private:
  void regroup(const Order& order, const Files& made, Outputs& outputs);
  // Fills `sinograms_`, and returns how many of their pixels had no usable value.
  std::uint64_t prepare_sinograms(const Order& order, const Files& made);
  void reconstruct_slab(double center, SlabWriter& writer);
  void reconstruct_trials(Range slab, SlabWriter& writer, Outputs& outputs);
  std::unique_ptr<Reconstructor> reconstructor_at(double center) const;

  Job job_;
  Device& device_;
  std::optional<SinogramReader> batch_reader_;  // It holds the mean flat and dark.
  std::unique_ptr<Reconstructor> reconstructor_;
  HostFloats sinogram_memory_{device_};
  HostFloats slice_memory_{device_};
  std::span<float> sinograms_;
};

}  // namespace traygrid::fbp
