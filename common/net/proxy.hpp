// Which proxy the environment names, read as curl reads it.
#pragma once

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/asio/ip/address.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "common/base/error.hpp"
#include "common/crypto/base64.hpp"
#include "common/os/host.hpp"
#include "common/protocol/invite.hpp"
#include "common/text/quantities.hpp"

namespace traygrid {

struct Proxy {
  Url url;
  std::string authorization;  // For the Proxy-Authorization header, or empty.
};

namespace proxy_rules {

// [http://][USER[:PASSWORD]@]HOST[:PORT]. The error never repeats the password.
inline Proxy parse(std::string_view text) {
  if (text.starts_with("http://")) text.remove_prefix(text.find("//") + 2);
  if (text.find("://") != std::string_view::npos)
    throw bad_input("HTTPS_PROXY must begin with http://; for no proxy, name the master in NO_PROXY");
  if (text.ends_with('/')) text.remove_suffix(1);
  Proxy proxy;
  if (const auto at = text.rfind('@'); at != std::string_view::npos) {
    const bool has_password = text.find(':') < at;
    proxy.authorization =
        "Basic " + to_base64(percent_decoded(text.substr(0, at)) + (has_password ? "" : ":"));
    text.remove_prefix(at + 1);
  }
  const bool has_port = text.find(':') != std::string_view::npos && !text.ends_with(']');
  try {
    proxy.url = Url::parse(fmt::format("http://{}{}", text, has_port ? "" : ":1080"));
  } catch (const Error&) {
    throw bad_input("HTTPS_PROXY is not like http://HOST:PORT or http://USER:PASSWORD@HOST:PORT");
  }
  return proxy;
}

// An address as its binary digits. Empty for a name.
inline std::string address_bits(const std::string& host) {
  boost::system::error_code not_an_address;
  const auto address = boost::asio::ip::make_address(host, not_an_address);
  std::string bits;
  const auto spell = [&](const auto& bytes) {
    for (const unsigned byte : bytes) bits += fmt::format("{:08b}", byte);
  };
  if (!not_an_address)
    address.is_v4() ? spell(address.to_v4().to_bytes()) : spell(address.to_v6().to_bytes());
  return bits;
}

// `entry` is a domain, an address, or a network like 10.0.0.0/8.
inline bool covers(std::string entry, std::string host) {
  if (const std::string bits = address_bits(host); !bits.empty()) {
    const auto slash = entry.find('/');
    const std::string network = address_bits(entry.substr(0, slash));
    const auto length =
        slash == std::string::npos ? std::ssize(bits) : parse_integer(entry.substr(slash + 1));
    return length && network.size() == bits.size() && bits.starts_with(network.substr(0, *length));
  }
  boost::trim_if(entry, boost::is_any_of("."));
  boost::trim_if(host, boost::is_any_of("."));
  return boost::iends_with('.' + host, '.' + entry);
}

inline bool exempts(const std::string& no_proxy, const std::string& host) {
  std::vector<std::string> entries;
  boost::split(entries, no_proxy, boost::is_any_of(", \t"));
  return no_proxy == "*" ||
         std::ranges::any_of(entries, [&](const std::string& entry) { return covers(entry, host); });
}

inline std::string variable(const char* lower_case, const char* upper_case) {
  return environment_variable(lower_case).value_or(environment_variable(upper_case).value_or(""));
}

}  // namespace proxy_rules

// Plain HTTP carries the token in the clear, so it never goes through a proxy. Throws bad_input.
inline std::optional<Proxy> proxy_for(const Url& url) {
  using namespace proxy_rules;
  const std::string proxy = variable("https_proxy", "HTTPS_PROXY");
  if (!url.tls || proxy.empty() || exempts(variable("no_proxy", "NO_PROXY"), url.host)) return std::nullopt;
  return parse(proxy);
}

}  // namespace traygrid
