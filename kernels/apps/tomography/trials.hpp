// With `--center A:B:STEP` each slice of the volume is one row at another centre. This tells them apart.
#pragma once

#include <span>
#include <string>

#include "kernels/apps/tomography/volume.hpp"

namespace traygrid::fbp {

// Notes the next slice of `slab`, which is whole.
void write_trial(const VolumeLayout& layout, Range slab, std::span<const float> slice, Outputs& outputs);

bool is_trial_file(const std::string& name);

// Publishes centers.csv, and a sheet of labelled trials as the preview.
void present_trials(const VolumeLayout& layout, int slab_rows, std::span<const double> centers,
                    ScanPlan& plan);

}  // namespace traygrid::fbp
