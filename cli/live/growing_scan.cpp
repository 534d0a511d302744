#include "cli/live/growing_scan.hpp"

#include "common/base/text.hpp"
#include "common/os/disk.hpp"
#include "kernels/formats/file_names.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;

// The results may go into the scan's own folder.
bool is_frame_name(const std::string& name) {
  return fbp::is_tiff_name(name) && base_name(name) != "volume.tiff";
}

bool is_field_folder_name(const std::string& name) {
  const std::string base = lower_case(base_name(name));
  return base.starts_with("flat") || base.starts_with("dark") || base.starts_with("white");
}

}  // namespace

// Files may come and go while the folder is listed.
void add_stamps(const std::string& path, Stamps& stamps) {
  const auto add = [&](const std::string& file) {
    if (const std::optional<FileStamp> stamp = stamp_of(file)) stamps[file] = stamp->text;
  };
  std::error_code gone;
  if (!fs::is_directory(path, gone)) return add(path);
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    const std::string name = entry.path().generic_string();
    if (entry.is_directory(gone)) {
      if (is_field_folder_name(name)) add_stamps(name, stamps);
    } else if (is_frame_name(name)) {
      add(name);
    }
  }
}

FileAndPath::FileAndPath(const std::string& name) {
  const std::size_t colon = name.find(":/", 2);
  const fs::path whole = fs::absolute(name.substr(0, colon)).lexically_normal();
  file = (whole.has_filename() ? whole : whole.parent_path()).generic_string();
  if (colon != std::string::npos) path = name.substr(colon + 1);
  while (path.ends_with('/')) path.pop_back();
}

}  // namespace traygrid::cli
