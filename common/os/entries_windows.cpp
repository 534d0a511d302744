#include "common/os/api_windows.hpp"
#include "common/os/entries.hpp"

namespace traygrid {

namespace fs = std::filesystem;

// Other reparse points, such as files that are kept in a cloud, stand for no other name.
bool is_link(const fs::path& path) {
  const DWORD attributes = ::GetFileAttributesW(path.c_str());
  if (attributes == INVALID_FILE_ATTRIBUTES || (attributes & FILE_ATTRIBUTE_REPARSE_POINT) == 0) return false;
  const Handle entry = open_existing(path, FILE_READ_ATTRIBUTES, FILE_FLAG_OPEN_REPARSE_POINT);
  FILE_ATTRIBUTE_TAG_INFO info{};
  if (::GetFileInformationByHandleEx(entry.get(), FileAttributeTagInfo, &info, sizeof info) == 0) return true;
  return info.ReparseTag == 0 || IsReparseTagNameSurrogate(info.ReparseTag) != 0;
}

void remove_entry(const fs::path& path) {
  const DWORD attributes = ::GetFileAttributesW(path.c_str());
  if (attributes == INVALID_FILE_ATTRIBUTES) return;
  if ((attributes & FILE_ATTRIBUTE_READONLY) != 0) ::SetFileAttributesW(path.c_str(), FILE_ATTRIBUTE_NORMAL);
  const auto remove = (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? ::RemoveDirectoryW : ::DeleteFileW;
  if (remove(path.c_str()) != 0) return;
  const std::error_code reason(static_cast<int>(::GetLastError()), std::system_category());
  throw fs::filesystem_error("cannot remove", path, reason);
}

fs::path real_path(const fs::path& path) {
  const Handle entry = open_existing(path, FILE_READ_ATTRIBUTES);
  if (!entry) {
    const fs::path whole = fs::absolute(path).lexically_normal();
    const fs::path parent = whole.has_relative_path() ? real_path(whole.parent_path()) : fs::path();
    return parent.empty() ? parent : parent / whole.filename();
  }
  std::wstring name(UNICODE_STRING_MAX_CHARS, L'\0');
  name.resize(::GetFinalPathNameByHandleW(entry.get(), name.data(), name.size(), FILE_NAME_NORMALIZED));
  return name;
}

}  // namespace traygrid
