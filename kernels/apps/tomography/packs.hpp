// Computes the packs of one scan on one device, and keeps what serves the next.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "kernels/apps/tomography/corrections/field_of_view.hpp"
#include "kernels/apps/tomography/job.hpp"
#include "kernels/apps/tomography/scan/sinograms.hpp"
#include "kernels/devices/host_floats.hpp"

namespace traygrid::fbp {

class ScanPacks {
 public:
  // `inputs` must outlive this.
  ScanPacks(const Params& params, const Files& inputs, const Reading& reading, Device& device)
      : job_(params, open_scan(params, inputs), reading), device_(device) {}

  void compute(const Order& order, const Files& made, Outputs& outputs);

 private:
  void regroup(const Order& order, const Files& made, Outputs& outputs);
  // Fills `sinograms_`.
  Repairs prepare_sinograms(const Order& order, const Files& made);
  // The same sinograms, stitched and padded as the coverage says. They are changed, unless they are stitched.
  std::span<const float> extend(std::span<float> sinograms, const Coverage& coverage);
  void reconstruct_slab(const Coverage& coverage, SlabWriter& writer);
  void reconstruct_trials(const Order& order, SlabWriter& writer, Outputs& outputs);
  std::optional<Stitching> stitching(const Coverage& coverage) const;
  std::unique_ptr<Reconstructor> reconstructor_for(const Coverage& coverage) const;

  Job job_;
  Device& device_;
  std::optional<SinogramReader> batch_reader_;  // It holds the mean flat and dark.
  std::unique_ptr<Reconstructor> reconstructor_;
  std::optional<Padding> padding_;
  HostFloats sinogram_memory_{device_};
  HostFloats stitched_memory_{device_};
  HostFloats slice_memory_{device_};
  std::vector<double> angles_;  // Of the views in `sinograms_`.
  std::span<float> sinograms_;
};

}  // namespace traygrid::fbp
