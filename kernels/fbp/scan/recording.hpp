// What one file or folder holds, before the job's options add to it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/fbp/scan/angles.hpp"
#include "kernels/files.hpp"
#include "kernels/formats/image_stack.hpp"

namespace traygrid::fbp {

enum class Role { unknown, flat, dark };

// Images, and the files that they are in. `stack` is null if there are none.
struct Images {
  std::shared_ptr<const ImageStack> stack;
  std::vector<std::string> files;
};

struct Recording {
  Images projections;
  Images flats;
  Images darks;
  std::optional<AngleList> angles;
  std::vector<std::string> angle_files;  // Where else its angles may be, in order of preference.
  // Where flats and darks lie among the projections: how many frames there are, and which are projections.
  int frames = 0;
  std::vector<int> projection_frames;
  double pixel_angstroms = 0;
  std::vector<std::string> ignored_files;  // A folder's TIFFs that have no role.
  std::string numbering_gap;  // Where the numbers of the projections' files jump, in words; empty if nowhere.
};

// Data Exchange or NXtomo.
Recording read_hdf5_recording(const Files& files, const std::string& name);

// The TIFF files in a folder, apart from those `excluded`, told apart and ordered by their names. Flats and
// darks may lie in subfolders.
Recording read_tiff_folder(const Files& files, const std::string& folder,
                           const std::vector<std::string>& excluded);

// The TIFF files in a folder that are named for `role`; all of them if none is.
Images read_reference_folder(const Files& files, const std::string& folder, Role role);

}  // namespace traygrid::fbp
