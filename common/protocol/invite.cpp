#include "common/protocol/invite.hpp"

#include <algorithm>
#include <cctype>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/crypto/sha256.hpp"

namespace traygrid {
namespace {

constexpr std::size_t key_characters = 44;

bool is_plain(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || punctuation.find(c) != std::string_view::npos;
  });
}

std::string field_of(std::string_view fragment, std::string_view key) {
  const std::string fields = '&' + std::string(fragment);
  const auto found = fields.find(fmt::format("&{}=", key));
  if (found == std::string::npos) return "";
  const auto start = found + key.size() + 2;
  return fields.substr(start, fields.find('&', start) - start);
}

}  // namespace

void Access::learn(const std::string& working_url, const std::vector<std::string>& current_urls) {
  urls = {working_url};
  std::ranges::remove_copy(current_urls, std::back_inserter(urls), working_url);
}

Access parse_invite(std::string_view line) {
  constexpr std::string_view wrapping = " \t\r\n\"'<>\xef\xbb\xbf";  // What editors and mail put around it.
  line.remove_prefix(std::min(line.find_first_not_of(wrapping), line.size()));
  line = line.substr(0, line.find_first_of(wrapping));

  const auto hash = line.find('#');
  if (hash == std::string_view::npos) {
    throw bad_input("that is not a whole invite: it should read https://HOST:PORT/#token=...&pin=...");
  }
  const std::string_view fragment = line.substr(hash + 1);
  Access access{
      {Url::parse(line.substr(0, hash)).text()}, field_of(fragment, "pin"), field_of(fragment, "token")};
  access.pin = lower_case(access.pin);
  if (!is_plain(access.token, "-_.~")) throw bad_input("the invite has no valid token");
  if (!access.pin.empty() && !is_sha256(access.pin)) {
    throw bad_input("the invite's pin is not 64 hexadecimal digits: was it cut off when it was copied?");
  }
  access.key = field_of(fragment, "key");
  if (access.key.size() == key_characters - 1) access.key += '=';  // Mail programs end a link before it.
  if (!access.key.empty() && (access.key.size() != key_characters || !is_plain(access.key, "+/=")))
    throw bad_input("the invite's key is not 44 characters of base64: was it cut off when it was copied?");
  for (const std::string& text : split_list(field_of(fragment, "also"), ',')) {
    const auto url = or_nothing([&] { return Url::parse(text); });
    if (!url) throw bad_input("the invite has no URL after 'also=': was it cut off when it was copied?");
    access.urls.push_back(url->text());
  }
  return access;
}

std::string format_invite(const Access& access) {
  std::string line = fmt::format("{}/#token={}{}{}", access.urls.front(), access.token,
                                 access.pin.empty() ? "" : "&pin=", access.pin);
  if (!access.key.empty()) line += "&key=" + access.key;
  for (std::size_t i = 1; i < access.urls.size(); ++i) line += (i == 1 ? "&also=" : ",") + access.urls[i];
  return line;
}

}  // namespace traygrid
