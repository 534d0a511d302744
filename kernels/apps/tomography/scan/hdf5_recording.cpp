// Reads a scan from Data Exchange, NXtomo or any other HDF5 file.
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/apps/tomography/scan/hdf5_search.hpp"
#include "kernels/apps/tomography/scan/recording.hpp"
#include "kernels/formats/hdf5.hpp"

namespace traygrid::fbp {
namespace {

// The first of `paths` under `group` that the file has.
std::optional<std::string> find(const Hdf5File& file, const std::string& group,
                                std::initializer_list<const char*> paths) {
  for (const char* path : paths) {
    if (file.has(group + path)) return group + path;
  }
  return std::nullopt;
}

ScanPaths exchange_paths(const Hdf5File& file, const std::string& group) {
  return {.frames = find(file, group, {"/data"}),
          .flats = find(file, group, {"/data_white"}),
          .darks = find(file, group, {"/data_dark"}),
          .angles = find(file, group, {"/theta"})};
}

std::optional<std::string> find_frames(const Hdf5File& file, const std::string& entry) {
  return find(file, entry, {"/instrument/detector/data", "/data/data"});
}

std::optional<std::string> find_keys(const Hdf5File& file, const std::string& entry) {
  return find(
      file, entry,
      {"/instrument/detector/image_key_control", "/instrument/detector/image_key", "/data/image_key"});
}

// Entries and sub-entries that have frames; only those with image keys, if any have.
std::vector<std::string> find_entries(const Hdf5File& file) {
  const auto has_keys = [&](const std::string& entry) { return find_keys(file, entry).has_value(); };
  std::vector<std::string> entries;
  for (const std::string& entry : file.groups("/")) {
    entries.push_back(entry);
    if (!has_keys(entry)) std::ranges::copy(file.groups(entry), std::back_inserter(entries));
  }
  std::erase_if(entries, [&](const std::string& entry) { return !find_frames(file, entry); });
  if (std::ranges::any_of(entries, has_keys)) std::erase_if(entries, std::not_fn(has_keys));
  return entries;
}

ScanPaths nxtomo_paths(const Hdf5File& file, const std::string& entry) {
  return {.frames = find_frames(file, entry),
          .keys = find_keys(file, entry),
          .angles = find(file, entry, {"/sample/rotation_angle", "/data/rotation_angle"})};
}

// Parts the flats and darks from the frames that `recording` has as its projections.
void sort_frames(const Hdf5File& file, const std::string& name, const std::string& keys_path,
                 Recording& recording) {
  const std::shared_ptr<const ImageStack> frames = recording.projections.stack;
  const std::vector<double> keys = file.numbers(keys_path);
  recording.frames = frames->shape().images;
  if (std::ssize(keys) != recording.frames) {
    throw bad_input("{} has {} frames but {} values in {}: the scan may have been interrupted", name,
                    recording.frames, keys.size(), keys_path);
  }
  const auto frames_of = [&](ImageKey key) {
    std::vector<int> indices;
    for (int frame = 0; frame < recording.frames; ++frame) {
      if (keys[frame] == static_cast<int>(key)) indices.push_back(frame);
    }
    return indices;
  };
  const auto images_of = [&](ImageKey key, const Images& otherwise) {
    return frames_of(key).empty() ? otherwise : Images{select_images(frames, frames_of(key))};
  };
  const std::vector<int>& views = recording.projection_frames = frames_of(ImageKey::projection);
  recording.projections = images_of(ImageKey::projection, {});
  recording.flats = images_of(ImageKey::flat, recording.flats);
  recording.darks = images_of(ImageKey::dark, recording.darks);
  for (const int frame : frames_of(ImageKey::flat))
    recording.flats.places.push_back(
        static_cast<int>(std::ranges::lower_bound(views, frame) - views.begin()));
}

// Member by member, for GCC 12 destroys what stands in inner braces twice if a later initialiser throws.
Recording read_paths(const Hdf5File& file, const std::string& name, const ScanPaths& paths) {
  Recording recording;
  recording.projections.stack = read_images(file, paths.frames);
  recording.flats.stack = read_images(file, paths.flats);
  recording.darks.stack = read_images(file, paths.darks);
  recording.angles = read_angles(file, name, paths.angles);
  if (paths.frames) recording.setting = read_setting(file, *paths.frames);
  if (paths.keys && recording.projections.stack) sort_frames(file, name, *paths.keys, recording);
  return recording;
}

ScanPaths paths_in_whole_file(const Hdf5File& file, const std::string& name) {
  if (file.has("/exchange/data")) return exchange_paths(file, "/exchange");
  const std::vector<std::string> entries = find_entries(file);
  if (entries.size() == 1) return nxtomo_paths(file, entries[0]);
  if (entries.size() > 1) {
    throw bad_input("{} holds {} scans ({}): name one, as in {}:{}", name, entries.size(),
                    excerpt(fmt::format("{}", fmt::join(entries, ", "))), name, entries[0]);
  }
  if (file.has("/data") && !file.is_group("/data")) return exchange_paths(file, "");
  ScanPaths paths = search_group(file, name, "/");
  if (const std::string absent = file.absent_group_file(); !paths.frames && !absent.empty()) {
    throw bad_input("{} holds no scan, but links to {}, which is missing: put that file there", name, absent);
  }
  if (paths.frames || paths.flats || paths.darks) return paths;
  throw bad_input("{} holds no scan: none of its datasets has numbers in two or three dimensions", name);
}

}  // namespace

std::optional<AngleList> read_angles(const Hdf5File& file, const std::string& name,
                                     const std::optional<std::string>& path) {
  if (!path) return std::nullopt;
  return AngleList{file.numbers(*path), file.text_attribute(*path, "units"),
                   fmt::format("{} ({})", name, *path)};
}

std::shared_ptr<const ImageStack> read_images(const Hdf5File& file, const std::optional<std::string>& path) {
  if (!path) return nullptr;
  const std::vector<std::int64_t> sizes = file.sizes(*path);
  if (sizes.empty() || std::ranges::count(sizes, 0) > 0) return nullptr;
  return file.images(*path, sizes.size() == 3 && file.text_attribute(*path, "axes").starts_with("y:theta"));
}

ScanPaths find_scan_paths(const Hdf5File& file, const std::string& name, const std::string& path) {
  if (path.empty()) return paths_in_whole_file(file, name);
  if (file.is_group(path))
    return find_frames(file, path) ? nxtomo_paths(file, path) : search_group(file, name, path);
  if (file.has(path)) return search_around(file, path);
  throw bad_input("{} has no dataset or group {}: `h5ls -r` lists those that it has", name, path);
}

Recording read_hdf5_recording(const Files& files, const std::string& name, const std::string& path) {
  const Hdf5File file(files, name);
  Recording recording = read_paths(file, name, find_scan_paths(file, name, path));
  recording.is_one_stack = !path.empty() && !file.is_group(path) && recording.frames == 0;
  recording.projections.files = recording.flats.files = recording.darks.files = file.files_used();
  return recording;
}

AngleList read_hdf5_angles(const Files& files, const std::string& name, const std::string& path,
                           std::vector<std::string>& files_used) {
  const Hdf5File file(files, name);
  AngleList angles = *read_angles(file, name, path);
  std::ranges::copy(file.files_used(), std::back_inserter(files_used));
  return angles;
}

}  // namespace traygrid::fbp
