// Paths are in the form that begins with \\?\, which may be long, and may name "nul" or end in a point.
#include <vector>

#include "common/os/api_windows.hpp"
#include "common/os/entries.hpp"
#include "common/os/tree.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;

struct Entry {
  std::wstring path;
  bool may_be_full = false;
};

// If the folder cannot be listed, its removal fails, and tells of that.
void list(const std::wstring& folder, const std::set<std::string>& kept, std::vector<Entry>& entries) {
  WIN32_FIND_DATAW found{};
  HANDLE search = ::FindFirstFileW((folder + L"\\*").c_str(), &found);
  if (search == INVALID_HANDLE_VALUE) return;
  do {
    const std::wstring name = found.cFileName;
    if (name != L"." && name != L".." && !kept.contains(narrow(name)))
      entries.push_back({folder + L'\\' + name, (found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0});
  } while (::FindNextFileW(search, &found) != 0);
  ::FindClose(search);
}

}  // namespace

// FAT does not date a folder by its entries.
const bool folders_have_stamps = false;

void remove_contents(const fs::path& folder, const std::set<std::string>& kept) {
  const fs::path verbatim = real_path(folder);
  std::vector<Entry> entries;
  list((verbatim.empty() ? folder : verbatim).native(), kept, entries);
  std::error_code first_error;
  while (!entries.empty()) {
    const std::wstring path = entries.back().path;
    if (std::exchange(entries.back().may_be_full, false) && !is_link(path)) {
      list(path, {}, entries);
      continue;
    }
    entries.pop_back();
    try {
      remove_entry(path);
    } catch (const fs::filesystem_error& error) {
      if (!first_error) first_error = error.code();
    }
  }
  if (first_error) throw fs::filesystem_error("cannot empty", folder, first_error);
}

std::string attributes_of(const fs::path& folder) {
  const DWORD attributes = ::GetFileAttributesW(folder.c_str());
  return attributes == INVALID_FILE_ATTRIBUTES ? "" : std::to_string(attributes & ~FILE_ATTRIBUTE_ARCHIVE);
}

}  // namespace traygrid
