#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/os/api_windows.hpp"

namespace traygrid {
namespace {

using namespace std::string_view_literals;

constexpr UINT western_code_page = 1252;
constexpr std::string_view unassigned_western_bytes = "\x81\x8D\x8F\x90\x9D";

std::optional<std::wstring> from_code_page(std::string_view bytes, UINT code_page) {
  std::wstring text(bytes.size(), L'\0');
  const int size = static_cast<int>(bytes.size());
  text.resize(::MultiByteToWideChar(code_page, MB_ERR_INVALID_CHARS, bytes.data(), size, text.data(), size));
  return text.empty() == bytes.empty() ? std::optional(text) : std::nullopt;
}

// UTF-16 or UTF-32, in the order that its byte-order mark gives.
std::optional<std::wstring> from_units(std::string_view bytes, std::size_t unit_bytes) {
  constexpr char32_t first_paired = 0x10000;
  constexpr char32_t last_letter = 0x10FFFF;
  if (bytes.size() % unit_bytes != 0) return std::nullopt;
  const bool little_endian = !bytes.starts_with("\xFE\xFF") && !bytes.starts_with("\0\0\xFE\xFF"sv);
  std::wstring text;
  for (; !bytes.empty(); bytes.remove_prefix(unit_bytes)) {
    char32_t unit = 0;
    for (std::size_t i = 0; i < unit_bytes; ++i)
      unit = unit << 8 | static_cast<unsigned char>(bytes[little_endian ? unit_bytes - 1 - i : i]);
    if (unit > last_letter) return std::nullopt;
    if (unit >= first_paired) {
      text += static_cast<wchar_t>(HIGH_SURROGATE_START + ((unit - first_paired) >> 10));
      unit = LOW_SURROGATE_START + (unit & 0x3FF);
    }
    text += static_cast<wchar_t>(unit);
  }
  if (text.starts_with(L'\uFEFF')) text.erase(0, 1);
  return text;
}

std::optional<std::wstring> to_utf16(std::string_view bytes, std::string_view encoding) {
  if (encoding == "UTF-8") return from_code_page(bytes, CP_UTF8);
  if (encoding == "UTF-16") return from_units(bytes, sizeof(char16_t));
  if (encoding == "UTF-32") return from_units(bytes, sizeof(char32_t));
  if (encoding != "WINDOWS-1252")
    throw unavailable("this system cannot convert {} text: save the file as UTF-8", encoding);
  if (bytes.find_first_of(unassigned_western_bytes) != std::string_view::npos) return std::nullopt;
  return from_code_page(bytes, western_code_page);
}

}  // namespace

std::optional<std::string> to_utf8(std::string_view bytes, const char* encoding) {
  const std::optional<std::wstring> wide = to_utf16(bytes, encoding);
  if (!wide) return std::nullopt;
  std::string text = narrow(*wide);
  if (widen(text) != *wide) return std::nullopt;  // Half of a pair stood alone.
  return text;
}

}  // namespace traygrid
