// What a job does with one scan, as its plan steps and its packs both see it.
#pragma once

#include <optional>

#include "kernels/apps/tomography/options.hpp"
#include "kernels/apps/tomography/progress.hpp"
#include "kernels/apps/tomography/regrouping.hpp"
#include "kernels/apps/tomography/scan/scan.hpp"
#include "kernels/apps/tomography/volume.hpp"

namespace traygrid::fbp {

struct Job {
  // `params` are those that the scan was opened with.
  Job(const Params& params, Scan opened, const Reading& reading);

  // A volume of trials counts its slices from 0, and any other by the detector's rows.
  Range slices() const;
  VolumeLayout volume(const Coverage& coverage) const;

  // The angles of the views that are not spoilt.
  std::vector<double> angles_used(const Coverage& coverage) const;

  // The rows that a slab of the volume is made from.
  Range rows_of(Range slab) const { return options.trials.empty() ? slab : options.rows; }
  // The rows to reconstruct, and those around them that phase retrieval draws on.
  Range rows_in_reach() const;
  // What is read of each view while regrouping.
  Range rows_to_regroup(const Progress& progress) const;
  std::optional<Regrouping> regrouping(const Progress& progress) const;

  Scan scan;
  Shape shape;  // After binning and turning.
  Options options;
};

}  // namespace traygrid::fbp
