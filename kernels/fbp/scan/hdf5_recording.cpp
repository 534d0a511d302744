// Finds a scan in a Data Exchange or NXtomo file.
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/fbp/scan/recording.hpp"
#include "kernels/formats/hdf5.hpp"

namespace traygrid::fbp {
namespace {

// The values of NXtomo's image_key. Frames with any other value are invalid, or served for alignment.
enum class ImageKey { projection = 0, flat = 1, dark = 2 };

// The first of `paths` under `group` that the file has.
std::optional<std::string> find(const Hdf5File& file, const std::string& group,
                                std::initializer_list<const char*> paths) {
  for (const char* path : paths) {
    if (file.has(group + path)) return group + path;
  }
  return std::nullopt;
}

std::optional<AngleList> read_angles(const Hdf5File& file, const std::string& name,
                                     const std::optional<std::string>& path) {
  if (!path) return std::nullopt;
  return AngleList{file.numbers(*path), file.text_attribute(*path, "units"),
                   fmt::format("{} ({})", name, *path)};
}

// Null if the dataset is absent or empty.
std::shared_ptr<const ImageStack> exchange_images(const Hdf5File& file, const std::string& path) {
  if (!file.has(path)) return nullptr;
  const std::vector<std::int64_t> sizes = file.sizes(path);
  if (sizes.empty() || std::ranges::count(sizes, 0) > 0) return nullptr;
  return file.images(path, sizes.size() == 3 && file.text_attribute(path, "axes").starts_with("y:theta"));
}

// Member by member, for GCC 12 destroys what stands in inner braces twice if a later initialiser throws.
Recording read_data_exchange(const Hdf5File& file, const std::string& name, const std::string& group) {
  Recording recording;
  recording.projections.stack = exchange_images(file, group + "/data");
  recording.flats.stack = exchange_images(file, group + "/data_white");
  recording.darks.stack = exchange_images(file, group + "/data_dark");
  recording.angles = read_angles(file, name, find(file, group, {"/theta"}));
  return recording;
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

Recording read_nxtomo(const Hdf5File& file, const std::string& name, const std::string& entry) {
  const std::shared_ptr<const ImageStack> frames = file.images(*find_frames(file, entry));
  Recording recording;
  recording.projections.stack = frames;
  recording.angles =
      read_angles(file, name, find(file, entry, {"/sample/rotation_angle", "/data/rotation_angle"}));
  const std::optional<std::string> keys_path = find_keys(file, entry);
  if (!keys_path) return recording;

  const std::vector<double> keys = file.numbers(*keys_path);
  recording.frames = frames->shape().images;
  if (std::ssize(keys) != recording.frames) {
    throw bad_input("{} has {} frames but {} values in {}: the scan may have been interrupted", name,
                    recording.frames, keys.size(), *keys_path);
  }
  const auto frames_of = [&](ImageKey key) {
    std::vector<int> indices;
    for (int frame = 0; frame < recording.frames; ++frame) {
      if (keys[frame] == static_cast<int>(key)) indices.push_back(frame);
    }
    return indices;
  };
  const auto images_of = [&](ImageKey key) {
    return frames_of(key).empty() ? Images{} : Images{select_images(frames, frames_of(key))};
  };
  recording.projection_frames = frames_of(ImageKey::projection);
  recording.projections = images_of(ImageKey::projection);
  recording.flats = images_of(ImageKey::flat);
  recording.darks = images_of(ImageKey::dark);
  return recording;
}

Recording read_any_layout(const Hdf5File& file, const std::string& name) {
  if (file.has("/exchange/data")) return read_data_exchange(file, name, "/exchange");
  const std::vector<std::string> entries = find_entries(file);
  if (entries.size() == 1) return read_nxtomo(file, name, entries[0]);
  if (entries.size() > 1) {
    throw bad_input("{} holds {} scans ({}): copy the one you want to a file of its own, with h5copy", name,
                    entries.size(), excerpt(fmt::format("{}", fmt::join(entries, ", "))));
  }
  if (const std::string absent = file.absent_group_file(); !absent.empty()) {
    throw bad_input("{} holds no scan, but links to {}, which is missing: put that file there", name, absent);
  }
  if (file.has("/exchange")) return read_data_exchange(file, name, "/exchange");  // Flats or darks alone.
  if (file.has("/data")) return read_data_exchange(file, name, "");
  throw bad_input(
      "{} holds no scan: there is neither /exchange/data (Data Exchange) nor an entry with "
      "instrument/detector/data (NXtomo)",
      name);
}

}  // namespace

Recording read_hdf5_recording(const Files& files, const std::string& name) {
  const Hdf5File file(files, name);
  Recording recording = read_any_layout(file, name);
  recording.projections.files = recording.flats.files = recording.darks.files = file.files_used();
  return recording;
}

}  // namespace traygrid::fbp
