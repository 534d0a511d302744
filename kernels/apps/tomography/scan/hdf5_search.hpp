// Finds what an HDF5 file holds outside the places that Data Exchange and NXtomo fix.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/apps/tomography/scan/recording.hpp"
#include "kernels/formats/hdf5.hpp"

namespace traygrid::fbp {

// The paths of a scan's datasets.
struct ScanPaths {
  std::optional<std::string> frames;
  std::optional<std::string> flats;
  std::optional<std::string> darks;
  std::optional<std::string> keys;
  std::optional<std::string> angles;
};

// The only stack of images below `group` that is not named as flats or darks, with what belongs to it. Throws
// bad_input, listing them, if there are several.
ScanPaths search_group(const Hdf5File& file, const std::string& name, const std::string& group);

// The dataset `frames`, with what belongs to it anywhere in the file.
ScanPaths search_around(const Hdf5File& file, const std::string& frames);

// The scan in the dataset or group at `path`, or in the whole file if that is empty.
ScanPaths find_scan_paths(const Hdf5File& file, const std::string& name, const std::string& path);

// The values of NXtomo's image_key. Frames with any other value are invalid, or served for alignment.
enum class ImageKey { projection = 0, flat = 1, dark = 2 };

// These two give nothing if there is no path, and the second also if the dataset is empty.
std::optional<AngleList> read_angles(const Hdf5File& file, const std::string& name,
                                     const std::optional<std::string>& path);
std::shared_ptr<const ImageStack> read_images(const Hdf5File& file, const std::optional<std::string>& path);

// Pixel size, distance and energy, where the file gives them with a known unit. `frames` is a dataset's path.
Setting read_setting(const Hdf5File& file, const std::string& frames);

}  // namespace traygrid::fbp
