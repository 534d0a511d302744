#include "master/notify/targets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/text/printable.hpp"
#include "common/text/url_parts.hpp"

namespace traygrid::notify {
namespace {

constexpr std::size_t max_url_bytes = 2000;
constexpr std::size_t max_address_bytes = 254;

bool has_only_letters_digits_and(std::string_view others, std::string_view text) {
  return std::ranges::all_of(text, [&](unsigned char letter) {
    return (letter < 0x80 && std::isalnum(letter) != 0) ||
           others.find(static_cast<char>(letter)) != std::string_view::npos;
  });
}

bool is_dotted_name(std::string_view text, std::string_view others) {
  return has_only_letters_digits_and(others, text) && !text.starts_with('-') &&
         fmt::format(".{}.", text).find("..") == std::string::npos;
}

bool is_domain(std::string_view text) { return is_dotted_name(text, ".-"); }

// Servers differ in what they take for a way up the path, so all that might be one counts.
bool may_leave_its_place(std::string_view segment) {
  return segment == "." || segment.starts_with("..") ||
         segment.find_first_of("/\\%") != std::string_view::npos || printable(segment) != segment;
}

struct Webhook {
  Url origin;
  std::string path_and_query;
  std::vector<std::string> segments;  // They are decoded.

  static Webhook parse(std::string_view text);

  bool begins_with(const Webhook& prefix) const {
    return origin.text() == prefix.origin.text() &&
           std::ranges::mismatch(prefix.segments, segments).in1 == prefix.segments.end();
  }
};

Url parse_origin(std::string_view text) try { return Url::parse(lower_case(text)); } catch (const Error&) {
  throw bad_input("a webhook's URL must begin like https://HOST/ or http://HOST:PORT/, without a login");
}

std::size_t end_of_origin(std::string_view url) {
  constexpr std::string_view separator = "://";
  return std::min(url.find_first_of("/?#", url.find(separator) + separator.size()), url.size());
}

Webhook Webhook::parse(std::string_view text) {
  if (text.size() > max_url_bytes)
    throw bad_input("a webhook's URL can have {} bytes at most", max_url_bytes);
  std::string_view rest = text.substr(end_of_origin(text));
  Webhook webhook{parse_origin(text.substr(0, end_of_origin(text))), std::string(rest)};
  if (!has_only_letters_digits_and("-._~!$&'()*+,;=:@/?%[]", rest))
    throw bad_input("a webhook's URL cannot hold spaces, '#' or letters beyond ASCII: write them like %20");
  std::string_view path = take_until(rest, '?');
  take_until(path, '/');
  while (!path.empty()) webhook.segments.push_back(percent_decoded(take_until(path, '/')));
  if (std::ranges::any_of(webhook.segments, may_leave_its_place))
    throw bad_input(
        "a webhook's path cannot hold '.' or '..' between slashes, nor an escaped '/', '\\' or '%'");
  return webhook;
}

// People leave the usual port out.
std::string as_typed(const Url& origin) {
  const std::string text = origin.text();
  return origin.port == (origin.tls ? 443 : 80) ? text.substr(0, text.rfind(':')) : text;
}

std::string as_typed(const Webhook& webhook) { return as_typed(webhook.origin) + webhook.path_and_query; }

}  // namespace

std::string without_secret(std::string_view target) {
  return is_mail(target) ? std::string(target)
                         : fmt::format("{}/...", target.substr(0, end_of_origin(target)));
}

// A '%' or '!' would have some mail servers pass the mail on to another domain.
bool is_mail_address(std::string_view text) {
  return text.size() <= max_address_bytes && is_dotted_name(take_until(text, '@'), ".-_+='") &&
         is_domain(text);
}

Policy::Policy(const std::vector<std::string>& url_prefixes, const std::vector<std::string>& mail) {
  for (const std::string& prefix : url_prefixes) {
    if (prefix.find_first_of("?*") != std::string::npos)
      throw bad_input("--notify-url takes the start of a URL, without '?' or '*', like https://HOST/hooks/");
    try {
      url_prefixes_.push_back(as_typed(Webhook::parse(trim(prefix))));
    } catch (const Error& error) {
      throw bad_input("--notify-url: {}", error.what());
    }
  }
  for (const std::string& typed : mail) {
    std::string entry = lower_case(trim(typed));
    if (entry.find('@') == std::string::npos) entry.insert(0, "@");
    if (!(entry.starts_with('@') ? is_domain(entry.substr(1)) : is_mail_address(entry)))
      throw bad_input("--notify-mail takes one domain or address, like lab.example, and not '{}'", typed);
    mail_.push_back(std::move(entry));
  }
}

std::vector<std::string> Policy::admit(const std::vector<std::string>& targets) const {
  if (targets.size() > max_targets) throw bad_input("a job can notify {} targets at most", max_targets);
  std::vector<std::string> admitted;
  for (const std::string& typed : targets) {
    const std::string_view text = trim(typed);
    if (text == "none") continue;
    const bool by_mail = is_mail(lower_case(text));
    if (!by_mail && text.find("://") == std::string_view::npos) {
      throw bad_input("notify takes a URL like https://HOST/PATH, or an address like mailto:{}",
                      is_mail_address(text) ? text : "ada@lab.example");
    }
    std::string target = by_mail ? admit_mail(trim(text.substr(mail_scheme.size()))) : admit_webhook(text);
    if (std::ranges::count(admitted, target) == 0) admitted.push_back(std::move(target));
  }
  return admitted;
}

std::string Policy::admit_webhook(std::string_view text) const {
  const Webhook webhook = Webhook::parse(text);
  const auto covers = [&](const std::string& prefix) { return webhook.begins_with(Webhook::parse(prefix)); };
  if (std::ranges::any_of(url_prefixes_, covers)) return as_typed(webhook);
  throw bad_input("the webhook {} is not allowed: {}. An admin can allow it with the master's --notify-url",
                  without_secret(as_typed(webhook)), what_is_allowed());
}

std::string Policy::admit_mail(std::string_view address) const {
  if (!is_mail_address(address)) {
    throw bad_input("'{}' is not one plain address, like ada@lab.example; give each its own mailto:",
                    printable(excerpt(address)));
  }
  const std::string domain = lower_case(address.substr(address.find('@')));
  if (std::ranges::count(mail_, domain) + std::ranges::count(mail_, lower_case(address)) > 0)
    return fmt::format("{}{}{}", mail_scheme, address.substr(0, address.find('@')), domain);
  throw bad_input("mail to {} is not allowed: {}. An admin can allow it with the master's --notify-mail{}",
                  address, what_is_allowed(), mail_.empty() ? " and --mail-server" : "");
}

std::string Policy::what_is_allowed() const {
  std::vector<std::string> kinds;
  if (!url_prefixes_.empty()) kinds.push_back(fmt::format("URLs under {}", fmt::join(url_prefixes_, ", ")));
  if (!mail_.empty()) kinds.push_back(fmt::format("mail to {}", fmt::join(mail_, ", ")));
  return kinds.empty() ? "this grid sends no notices"
                       : fmt::format("this grid allows {}", fmt::join(kinds, " and "));
}

}  // namespace traygrid::notify
