#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <memory>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace traygrid {
namespace {

// glibc lets the old, longer forms of UTF-8 pass, which no other reader takes.
bool passes_end_of_unicode(std::string_view utf8) {
  constexpr std::string_view past_the_end = "\xF4\x90";  // How U+110000 would start.
  for (; !utf8.empty(); utf8.remove_prefix(1)) {
    if (static_cast<unsigned char>(utf8[0]) >= 0xF4 && utf8 >= past_the_end) return true;
  }
  return false;
}

}  // namespace

std::optional<std::string> to_utf8(std::string_view bytes, const char* encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    throw unavailable("this system cannot convert {} text: save the file as UTF-8", encoding);
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);

  std::string text;
  char* input = const_cast<char*>(bytes.data());
  std::size_t input_left = bytes.size();
  std::array<char, 1 << 16> buffer{};
  while (input_left > 0) {
    char* output = buffer.data();
    std::size_t output_left = buffer.size();
    const std::size_t result = iconv(converter.get(), &input, &input_left, &output, &output_left);
    if (result == static_cast<std::size_t>(-1) && errno != E2BIG) return std::nullopt;
    text.append(buffer.data(), output);
  }
  if (passes_end_of_unicode(text)) return std::nullopt;
  return text;
}

}  // namespace traygrid
