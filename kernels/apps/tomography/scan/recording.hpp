// What one file or folder holds, before the job's options add to it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/apps/tomography/scan/angles.hpp"
#include "kernels/formats/image_stack.hpp"
#include "kernels/formats/tiff.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid::fbp {

enum class Role { unknown, flat, dark };

// Images, and the files that they are in. `stack` is null if there are none.
struct Images {
  std::shared_ptr<const ImageStack> stack;
  std::vector<std::string> files;
  std::vector<int> places;  // For flats, how many views came before each; empty if that is unknown.
};

inline constexpr int after_all_views = 1 << 30;

// What a file says of the experiment. Each is 0 if unknown.
struct Setting {
  double pixel_um = 0;
  double distance_mm = 0;
  double energy_kev = 0;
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
  bool is_one_stack = false;  // Whether the user named the very dataset that is in `projections`.
  Setting setting;
  double axis_degrees = 0;
  std::vector<std::vector<double>> name_numbers;  // If each view has a file, the numbers in its name.
  std::vector<std::string> ignored_files;         // A folder's TIFFs that have no role.
  std::string numbering_gap;  // Where the numbers of the projections' files jump, in words; empty if nowhere.
  bool is_fed = false;        // If so, what it has of flats, darks and angles is what the options named.
};

// The scan in the dataset or group at `path`, or in the whole file if that is empty.
Recording read_hdf5_recording(const Files& files, const std::string& name, const std::string& path);

// Adds the files that the dataset lies in to `files_used`.
AngleList read_hdf5_angles(const Files& files, const std::string& name, const std::string& path,
                           std::vector<std::string>& files_used);

// The TIFF files in a folder, apart from those `excluded`, told apart and ordered by their names. Flats and
// darks may lie in subfolders. `open` makes a stack of some of them, as `open_tiffs` does.
using TiffOpener =
    std::function<std::shared_ptr<const ImageStack>(const Files& files, std::vector<std::string> names)>;
Recording read_tiff_folder(const Files& files, const std::string& folder,
                           const std::vector<std::string>& excluded, const TiffOpener& open = open_tiffs);

bool is_tiff_name(const std::string& name);
bool is_named_as_flat_or_dark(const std::string& name);

// The TIFF files in a folder that are named for `role`; all of them if none is.
Images read_reference_folder(const Files& files, const std::string& folder, Role role,
                             const TiffOpener& open = open_tiffs);

// The flats or darks in the file or folder that an option names.
Images read_references(const Files& files, const std::string& name, Role role);
AngleList read_angle_file(const Files& files, const std::string& name);

}  // namespace traygrid::fbp
