#include "cli/submit/input_files.hpp"

#include "common/base/error.hpp"
#include "common/os/disk.hpp"
#include "common/os/file_times.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_pack_files = 100'000;

}  // namespace

fs::path name_in_pack(const fs::path& typed, const fs::path& folder) {
  fs::path normal = (typed / "").lexically_normal().parent_path();
  if (normal.empty() || normal == ".") return {};
  if (!normal.has_root_path() && *normal.begin() != "..") return normal;
  return (fs::absolute(folder / typed) / "").lexically_normal().parent_path().filename();
}

void InputFiles::add(const std::string& typed_path, const fs::path& folder) {
  if (typed_path.empty()) throw bad_input("--input is empty");
  try {
    add_entry(folder / typed_path, name_in_pack(typed_path, folder));
  } catch (const fs::filesystem_error& error) {
    throw bad_input("--input {}: {}", error.path1().string(), error.code().message());
  }
}

std::vector<File> InputFiles::list() const {
  std::vector<File> files;
  files.reserve(files_.size());
  for (const auto& [name, file] : files_) files.push_back(file);
  return files;
}

void InputFiles::add_entry(const fs::path& path, const fs::path& name) {
  const fs::file_status status = fs::status(path);
  if (!fs::exists(status)) throw bad_input("--input {}: there is no such file or folder", path.string());
  if (fs::is_regular_file(status)) {
    return add_file({.name = name.generic_string(),
                     .executable = is_executable(path),
                     .path = fs::canonical(path).string(),
                     .modified_us = modified_us_of(path)});
  }
  if (!fs::is_directory(status))
    throw bad_input("--input {}: it is neither a plain file nor a folder", path.string());
  if (fs::is_empty(path) && !name.empty())
    add_file({.name = name.generic_string() + '/', .modified_us = modified_us_of(path)});
  for (const fs::directory_entry& entry : fs::directory_iterator(path))
    add_entry(entry, name / entry.path().filename());
}

void InputFiles::add_file(File file) {
  for (const InputFiles* set : {shared_, static_cast<const InputFiles*>(this)}) {
    if (set == nullptr || !set->files_.contains(file.name)) continue;
    const std::string& other = set->files_.at(file.name).path;
    if (other == file.path) return;
    throw bad_input("--input: {} and {} would both be {} in the pack's folder", other, file.path, file.name);
  }
  if (files_.size() == max_pack_files)
    throw bad_input("--input: a pack may have {} files at most; send an archive", max_pack_files);
  files_.emplace(std::string(file.name), std::move(file));
}

}  // namespace traygrid::cli
