#include "common/os/api_windows.hpp"

#include <algorithm>
#include <array>
#include <system_error>

namespace traygrid {
namespace {

// Backslashes are doubled only where a quotation mark follows them, the closing one included.
std::string quote(std::string_view word) {
  if (!word.empty() && word.find_first_of(" \t\n\v\"*?") == std::string_view::npos) return std::string(word);
  std::string text = "\"";
  std::size_t backslashes = 0;
  for (const char letter : word) {
    if (letter == '"') text.append(backslashes + 1, '\\');
    backslashes = letter == '\\' ? backslashes + 1 : 0;
    text += letter;
  }
  return text.append(backslashes, '\\') + '"';
}

// Words the errors as `error_text` does.
class WindowsErrors final : public std::error_category {
 public:
  const char* name() const noexcept override { return "windows"; }
  std::string message(int error) const override { return error_text(error); }
};

}  // namespace

std::wstring widen(std::string_view utf8) {
  std::wstring text(utf8.size(), L'\0');
  const int size = static_cast<int>(utf8.size());
  text.resize(::MultiByteToWideChar(CP_UTF8, 0, utf8.data(), size, text.data(), size));
  return text;
}

std::string narrow(std::wstring_view utf16) {
  constexpr std::size_t most_bytes_a_unit = 3;
  std::string text(most_bytes_a_unit * utf16.size(), '\0');
  text.resize(::WideCharToMultiByte(CP_UTF8, 0, utf16.data(), static_cast<int>(utf16.size()), text.data(),
                                    static_cast<int>(text.size()), nullptr, nullptr));
  return text;
}

std::string error_text(DWORD error) {
  constexpr DWORD one_line =
      FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
  std::array<wchar_t, 512> words{};
  const DWORD size = ::FormatMessageW(one_line, nullptr, error, 0, words.data(), words.size(), nullptr);
  const std::string text = narrow({words.data(), size});
  return size > 0 ? text.substr(0, text.find_last_not_of(". \r\n") + 1) : "error " + std::to_string(error);
}

void check_call(bool succeeded, const char* action) {
  if (succeeded) return;
  const DWORD error = ::GetLastError();
  static const WindowsErrors category;
  throw std::system_error(static_cast<int>(error), category, action);
}

std::wstring join_command_line(std::span<const std::string> words) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + quote(word);
  return widen(line);
}

DWORD wait_time(std::chrono::milliseconds time) {
  return static_cast<DWORD>(std::clamp<std::int64_t>(time.count(), 0, INFINITE - 1));
}

std::filesystem::path own_program() {
  std::wstring name(UNICODE_STRING_MAX_CHARS, L'\0');
  name.resize(::GetModuleFileNameW(nullptr, name.data(), name.size()));
  return name;
}

Handle open_existing(const std::filesystem::path& path, DWORD access, DWORD flags) {
  return Handle(::CreateFileW(path.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                              nullptr, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | flags, nullptr));
}

std::ptrdiff_t read_some_at(HANDLE file, std::uint64_t offset, std::span<std::byte> bytes) {
  OVERLAPPED place = at_offset(offset);
  DWORD count = 0;
  if (::ReadFile(file, bytes.data(), one_transfer(bytes.size()), &count, &place) != 0) return count;
  return ::GetLastError() == ERROR_HANDLE_EOF ? 0 : -1;
}

OVERLAPPED at_offset(std::uint64_t offset) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return place;
}

DWORD one_transfer(std::size_t size) {
  constexpr std::size_t most_bytes = 16 << 20;  // Network drives refuse much larger ones.
  return static_cast<DWORD>(std::min(size, most_bytes));
}

}  // namespace traygrid
