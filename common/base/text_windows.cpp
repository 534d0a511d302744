#include <charconv>
#include <map>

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

// Windows knows encodings by number. `name` is in lower case, without dashes. Gives 0 for an unknown one.
UINT code_page_of(std::string_view name) {
  constexpr UINT before_iso_8859 = 28590;
  const std::map<std::string_view, UINT> named{{"utf8", CP_UTF8},    {"latin1", 28591}, {"latin2", 28592},
                                               {"macintosh", 10000}, {"koi8r", 20866},  {"shiftjis", 932},
                                               {"eucjp", 20932},     {"gbk", 936},      {"gb18030", 54936},
                                               {"euckr", 949},       {"big5", 950}};
  if (named.contains(name)) return named.at(name);
  for (const std::string_view family : {"windows", "cp", "ibm", "iso8859"}) {
    UINT number = 0;
    if (name.starts_with(family))
      std::from_chars(name.data() + family.size(), name.data() + name.size(), number);
    if (number > 0) return family == "iso8859" ? before_iso_8859 + number : number;
  }
  return 0;
}

std::optional<std::wstring> to_utf16(std::string_view bytes, std::string_view encoding) {
  const std::string name = replace_all(replace_all(lower_case(encoding), "-", ""), "_", "");
  if (name == "utf16" || name == "utf16le") return from_units(bytes, sizeof(char16_t));
  if (name == "utf32" || name == "utf32le") return from_units(bytes, sizeof(char32_t));
  const UINT code_page = code_page_of(name);
  if (code_page == 0 || ::IsValidCodePage(code_page) == 0)
    throw unavailable("this system cannot convert {} text: save the file as UTF-8", encoding);
  if (code_page == western_code_page &&
      bytes.find_first_of(unassigned_western_bytes) != std::string_view::npos)
    return std::nullopt;
  return from_code_page(bytes, code_page);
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
