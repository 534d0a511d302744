#include <algorithm>
#include <array>

#include "common/os/api_windows.hpp"
#include "common/os/entries.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;

// A file that is open elsewhere gives one of these errors, and so does its folder.
std::error_code try_patiently(auto call) {
  constexpr DWORD longest_pause_ms = 512;
  for (DWORD pause_ms = 1; call() == 0; pause_ms *= 2) {
    const DWORD error = ::GetLastError();
    const bool may_pass =
        error == ERROR_SHARING_VIOLATION || error == ERROR_ACCESS_DENIED || error == ERROR_DIR_NOT_EMPTY;
    if (!may_pass || pause_ms > longest_pause_ms) return {static_cast<int>(error), std::system_category()};
    ::Sleep(pause_ms);
  }
  return {};
}

}  // namespace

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
  if (const std::error_code reason = try_patiently([&] { return remove(path.c_str()); }))
    throw fs::filesystem_error("cannot remove", path, reason);
}

void rename_entry(const fs::path& from, const fs::path& to) {
  const auto rename = [&] { return ::MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING); };
  if (const std::error_code reason = try_patiently(rename))
    throw fs::filesystem_error("cannot rename", from, to, reason);
}

bool tells_of_full_disk(std::string_view text) {
  constexpr DWORD quota_exceeded = 1295;  // MinGW has no name for it.
  const std::array wordings{std::generic_category().message(ENOSPC), error_text(ERROR_DISK_FULL),
                            error_text(ERROR_HANDLE_DISK_FULL), error_text(quota_exceeded)};
  return std::ranges::any_of(
      wordings, [&](const std::string& words) { return text.find(words) != std::string_view::npos; });
}

fs::path real_path(const fs::path& path) {
  const Handle entry = open_existing(path, FILE_READ_ATTRIBUTES);
  if (!entry) {
    const fs::path whole = fs::absolute(path).lexically_normal();
    const fs::path parent = whole.has_relative_path() ? real_path(whole.parent_path()) : fs::path();
    return parent.empty() ? parent : parent / whole.filename();
  }
  const auto name_by = [&](DWORD volume) {
    std::wstring name(UNICODE_STRING_MAX_CHARS, L'\0');
    name.resize(::GetFinalPathNameByHandleW(entry.get(), name.data(), name.size(), volume));
    return name;
  };
  if (std::wstring name = name_by(VOLUME_NAME_DOS); !name.empty()) return name;
  // An AppContainer may not ask for a volume's letter, but it may use the volume's own name.
  const std::wstring name = name_by(VOLUME_NAME_NT);
  return name.empty() ? name : LR"(\\?\GLOBALROOT)" + name;
}

}  // namespace traygrid
