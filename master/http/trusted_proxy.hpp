// The reverse proxy whose word on who a visitor is the master takes. It is known by a secret that it sends,
// and not by its address, which other accounts on its host share, and so do packs with a network.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace traygrid::http {

struct Request;

class TrustedProxy {
 public:
  // Throws bad_input if the secret is short or open to every account, or the header's name cannot be one.
  TrustedProxy(const std::filesystem::path& secret_file, const std::string& user_header);

  // Nobody, if the request names nobody. Throws `forbidden` if it does, but lacks the secret.
  std::optional<std::string> visitor_of(const Request& request) const;

 private:
  std::string secret_hash_;  // Comparing hashes takes a time that tells nothing of the secret.
  std::string user_header_;
};

}  // namespace traygrid::http
