// Where a job's end may be told: to webhooks and mailboxes, and only to those that the admin allows.
//
// Most of a webhook's URL is a secret, so no error from here repeats more of it than its host.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace traygrid::notify {

inline constexpr std::size_t max_targets = 10;  // Of one job.
inline constexpr std::string_view mail_scheme = "mailto:";

// These three take a target as Policy::admit has spelt it.
inline bool is_mail(std::string_view target) { return target.starts_with(mail_scheme); }
inline std::string address_of(std::string_view target) {
  return std::string(target.substr(mail_scheme.size()));
}
std::string without_secret(std::string_view target);

// Whether `text` is one plain address, like ada@lab.example, which a header can carry as it is.
bool is_mail_address(std::string_view text);

class Policy {
 public:
  Policy() = default;  // It allows nothing.
  // `mail` lists domains and addresses. Throws bad_input.
  Policy(const std::vector<std::string>& url_prefixes, const std::vector<std::string>& mail);

  // Gives the targets in their usual spelling, each once, and without "none". Throws bad_input for one that
  // is malformed or not allowed.
  std::vector<std::string> admit(const std::vector<std::string>& targets) const;

 private:
  std::string admit_webhook(std::string_view text) const;
  std::string admit_mail(std::string_view address) const;
  std::string what_is_allowed() const;

  std::vector<std::string> url_prefixes_;
  std::vector<std::string> mail_;  // Each is an address or "@DOMAIN", in lower case.
};

}  // namespace traygrid::notify
