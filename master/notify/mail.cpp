#include "master/notify/mail.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "common/crypto/base64.hpp"
#include "common/crypto/random.hpp"

namespace traygrid::notify {
namespace {

constexpr std::size_t max_line_bytes = 76;

bool is_plain(char letter) { return letter >= ' ' && letter <= '~' && letter != '='; }

// Text that looks like an encoded word has a '=', and so is itself encoded.
std::string subject_header(std::string_view text) {
  constexpr std::size_t bytes_per_word = 39;  // The first line then has 73 letters.
  std::string header = "Subject:";
  if (header.size() + text.size() < max_line_bytes && std::ranges::all_of(text, is_plain))
    return fmt::format("{} {}\r\n", header, text);
  while (!text.empty()) {
    const std::string_view word = whole_letters(text, bytes_per_word);
    header += fmt::format(" =?UTF-8?B?{}?=\r\n", to_base64(word));
    text.remove_prefix(word.size());
  }
  return header;
}

std::string quoted_printable(std::string_view text) {
  std::string encoded;
  std::size_t column = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\n') {
      encoded += "\r\n";
      column = 0;
      continue;
    }
    const bool is_trailing_space = text.substr(i, 2) == " \n";
    const std::string code = is_plain(text[i]) && !is_trailing_space
                                 ? std::string(1, text[i])
                                 : fmt::format("={:02X}", static_cast<unsigned char>(text[i]));
    if (column + code.size() >= max_line_bytes) {
      encoded += "=\r\n";
      column = 0;
    }
    encoded += code;
    column += code.size();
  }
  return encoded;
}

}  // namespace

std::string format_mail(const Mail& mail) {
  return fmt::format(
      "Date: {:%a, %d %b %Y %H:%M:%S} +0000\r\n"
      "From: Traygrid <{}>\r\n"
      "To: {}\r\n"
      "{}"
      "Message-ID: <{}{}>\r\n"
      "Auto-Submitted: auto-generated\r\n"
      "MIME-Version: 1.0\r\n"
      "Content-Type: text/plain; charset=UTF-8\r\n"
      "Content-Transfer-Encoding: quoted-printable\r\n"
      "\r\n{}",
      fmt::gmtime(std::time(nullptr)), mail.from, mail.to, subject_header(mail.subject),
      random_token().substr(0, 24), mail.from.substr(mail.from.find('@')), quoted_printable(mail.text));
}

// A letter has three further bytes at most, which keeps damaged text from giving an empty start.
std::string_view whole_letters(std::string_view text, std::size_t max_bytes) {
  std::size_t end = max_bytes;
  while (end < text.size() && end + 3 > max_bytes && (static_cast<unsigned char>(text[end]) & 0xc0U) == 0x80)
    --end;
  return text.substr(0, end);
}

}  // namespace traygrid::notify
