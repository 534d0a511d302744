// Computes the packs of one scan on one device, and keeps what serves the next.
#pragma once

#include <optional>
#include <span>

#include "kernels/apps/tomography/corrections/field_of_view.hpp"
#include "kernels/apps/tomography/iterative/leg_files.hpp"
#include "kernels/apps/tomography/job.hpp"
#include "kernels/apps/tomography/scan/sinograms.hpp"
#include "kernels/devices/host_floats.hpp"
#include "kernels/kit/built_in.hpp"

namespace traygrid::fbp {

// The largest buffers of a job's packs on one device.
struct SlabMemory {
  static SlabMemory& of(tg::Pack& pack) {
    return pack.kept([&] { return SlabMemory{HostFloats(device_of(pack)), HostFloats(device_of(pack))}; });
  }

  HostFloats sinograms;
  HostFloats slices;
};

class ScanPacks {
 public:
  // `inputs` and `memory` must outlive this.
  ScanPacks(const Params& params, const Files& inputs, const Reading& reading, Device& device,
            SlabMemory& memory)
      : job_(params, open_scan(params, inputs), reading), device_(device), memory_(memory) {}

  void compute(const Order& order, const Files& made, Outputs& outputs);

 private:
  void regroup(const Order& order, const Files& made, Outputs& outputs);
  // Fills `sinograms_`.
  Repairs prepare_sinograms(const Order& order, const Files& made);
  // The same sinograms, stitched and padded as the coverage says. They are changed, unless they are stitched.
  std::span<const float> extend(std::span<float> sinograms, const Coverage& coverage);
  // By the job's method. It may change the sinograms. An iterative method takes `slices` that are empty too.
  void reconstruct(const Coverage& coverage, std::span<float> sinograms, std::span<float> slices);
  void reconstruct_slab(const Coverage& coverage, SlabWriter& writer);
  void reconstruct_trials(const Order& order, SlabWriter& writer, Outputs& outputs);
  std::optional<Stitching> stitching(const Coverage& coverage) const;
  Geometry geometry_for(const Coverage& coverage) const;

  Job job_;
  Device& device_;
  std::optional<SinogramReader> batch_reader_;  // It holds the mean flat and dark.
  std::optional<Reconstructor> reconstructor_;
  std::optional<SliceSolver> solver_;
  std::optional<LegFiles> leg_;  // It serves one pack.
  std::optional<Padding> padding_;
  SlabMemory& memory_;
  HostFloats stitched_memory_{device_};
  std::vector<double> angles_;  // Of the views in `sinograms_`.
  std::span<float> sinograms_;
};

}  // namespace traygrid::fbp
