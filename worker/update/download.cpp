#include "worker/update/download.hpp"

#include <algorithm>
#include <set>

#include "common/os/disk.hpp"
#include "common/os/entries.hpp"
#include "common/os/storable.hpp"
#include "common/release/installation.hpp"
#include "common/release/messages.hpp"

namespace traygrid::update {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t piece_bytes = 256 << 10;  // An agent has little memory.

bool holds(const fs::path& folder, const release::Entry& file) {
  std::error_code absent;
  return fs::file_size(folder / file.name, absent) == file.size &&
         release::describe_file(folder, file.name).sha256 == file.sha256;
}

void fetch(MasterClient& master, const release::Entry& file, const fs::path& path,
           const std::stop_token& stop) {
  DiskFile target(path, DiskFile::Mode::create);
  for (std::uint64_t offset = 0; offset < file.size;) {
    const std::uint64_t last = std::min(offset + piece_bytes, file.size) - 1;
    const std::string piece = master.call({.target = release::file_route(file.sha256),
                                           .headers = {{"Range", fmt::format("bytes={}-{}", offset, last)}},
                                           .carries_file = true},
                                          stop);
    if (piece.empty()) return;
    target.write_at(offset, piece);
    offset += piece.size();
  }
}

void obtain(MasterClient& master, const release::Entry& file, const fs::path& folder,
            const std::stop_token& stop) {
  const fs::path path = folder / file.name;
  fs::create_directories(path.parent_path());
  remove_entry(path);
  try {
    if (holds(release::own_installation(), file)) {
      fs::copy_file(release::own_installation() / file.name, path);
    } else {
      fetch(master, file, path, stop);
    }
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::not_found) throw;
    throw bad_input("its file {} cannot be had: {}", file.name, error.what());
  }
  if (!holds(folder, file)) throw bad_input("its file {} is not the one that was signed", file.name);
}

}  // namespace

void download(MasterClient& master, const release::Manifest& manifest, const fs::path& folder,
              const std::stop_token& stop) {
  std::set<fs::path> written;
  for (const release::Entry& file : manifest.files) {
    check_storable(std::vector<File>{{file.name}});
    if (!holds(folder, file)) obtain(master, file, folder, stop);
    if (file.executable) make_executable(folder / file.name);
    for (fs::path name = file.name; !name.empty(); name = name.parent_path()) written.insert(folder / name);
  }
  written.insert(folder);
  for (const fs::path& path : written) DiskFile(path, DiskFile::Mode::read).sync();
}

}  // namespace traygrid::update
