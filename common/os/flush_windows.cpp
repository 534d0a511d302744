#include "common/base/error.hpp"
#include "common/os/api_windows.hpp"
#include "common/os/entries.hpp"
#include "common/os/flush.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;

// A file that cannot be opened for writing is another program's, unless it is merely marked read-only.
void flush_file(const fs::path& path) {
  const DWORD attributes = ::GetFileAttributesW(path.c_str());
  const bool read_only = attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_READONLY) != 0;
  if (read_only) ::SetFileAttributesW(path.c_str(), FILE_ATTRIBUTE_NORMAL);
  const Handle file = open_existing(path, GENERIC_WRITE);
  if (read_only) ::SetFileAttributesW(path.c_str(), attributes);
  if (!file || ::FlushFileBuffers(file.get()) != 0) return;
  const std::string reason = error_text();
  throw unavailable("cannot write {} to disk: {}", path.string(), reason);
}

}  // namespace

// Only an administrator may flush a whole volume, so this goes file by file.
void flush_file_system(const fs::path& folder) {
  std::error_code not_ours;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, not_ours)) {
    if (!is_link(entry)) entry.is_directory(not_ours) ? flush_file_system(entry) : flush_file(entry);
  }
}

bool is_on_local_disk(const fs::path& folder) {
  std::wstring volume(UNICODE_STRING_MAX_CHARS, L'\0');
  if (::GetVolumePathNameW(folder.c_str(), volume.data(), volume.size()) == 0) return false;
  const UINT kind = ::GetDriveTypeW(volume.c_str());
  return kind == DRIVE_FIXED || kind == DRIVE_RAMDISK;
}

}  // namespace traygrid
