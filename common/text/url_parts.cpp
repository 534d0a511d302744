#include "common/text/url_parts.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include <algorithm>

#include "common/base/error.hpp"

namespace traygrid {

namespace urls = boost::urls;

Url Url::parse(std::string_view text) {
  const auto refusal = [&] { return bad_input("'{}' is not a URL like https://HOST:PORT", text); };
  const urls::result<urls::url_view> parsed = urls::parse_absolute_uri(text);
  if (!parsed || (parsed->scheme() != "https" && parsed->scheme() != "http")) throw refusal();
  const urls::url_view& parts = *parsed;
  Url url{parts.scheme() == "https", parts.host_address()};
  url.port = parts.has_port() ? parts.port_number() : url.tls ? 443 : 80;
  const bool has_plain_host =
      parts.host_type() == urls::host_type::ipv6 || percent_encoded(url.host) == parts.encoded_host();
  const bool has_more = parts.has_userinfo() || parts.has_query() || parts.encoded_path().size() > 1;
  // The library lets a port that is too large wrap around.
  const bool has_sound_port =
      url.port != 0 && (!parts.has_port() || parts.port() == std::to_string(url.port));
  if (url.host.empty() || !has_sound_port || !has_plain_host || has_more ||
      text.find('%') != std::string_view::npos)
    throw refusal();
  return url;
}

std::string Url::authority() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

std::string Url::text() const { return (tls ? "https://" : "http://") + authority(); }

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

std::string percent_encoded(std::string_view text, std::string_view kept) {
  const auto plain = urls::unreserved_chars + urls::grammar::lut_chars(std::string(kept).c_str()) - '%';
  if (kept.find('%') == std::string_view::npos) return urls::encode(text, plain);
  // The library will not leave a percent sign as it is. It escapes nothing else as "%25".
  return boost::replace_all_copy(urls::encode(text, plain), "%25", "%");
}

std::string percent_decoded(std::string_view text) {
  const urls::result<urls::pct_string_view> encoded = urls::make_pct_string_view(text);
  return encoded ? encoded->decode() : std::string(text);
}

}  // namespace traygrid
