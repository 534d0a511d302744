#include "master/http/trusted_proxy.hpp"

#include <algorithm>

#include "common/base/text.hpp"
#include "common/crypto/sha256.hpp"
#include "common/os/disk.hpp"
#include "master/http/message.hpp"
#include "master/store/names.hpp"

namespace traygrid::http {
namespace {

namespace fs = std::filesystem;

constexpr const char* secret_header = "traygrid-proxy-secret";
constexpr std::size_t least_secret_bytes = 32;

std::string read_secret(const fs::path& file) {
  const std::string text = replace_all(decode_text(read_file(file), file.string()), "\n", " ");
  if ((fs::status(file).permissions() & (fs::perms::others_read | fs::perms::others_write)) !=
      fs::perms::none) {
    throw bad_input(
        "--sign-on-secret: {0} is open to every account, and whoever has it can be any user. Write "
        "a new secret into it, and run 'chmod 600 {0}'",
        file.string());
  }
  std::string secret(trim(text));
  if (secret.size() < least_secret_bytes ||
      !std::ranges::all_of(secret, [](unsigned char c) { return std::isgraph(c) != 0; })) {
    throw bad_input(
        "--sign-on-secret: {} must hold one word of {} or more random characters, such as 'openssl "
        "rand -hex 32' prints",
        file.string(), least_secret_bytes);
  }
  return secret;
}

}  // namespace

TrustedProxy::TrustedProxy(const fs::path& secret_file, const std::string& user_header)
    : secret_hash_(sha256(read_secret(secret_file))), user_header_(lower_case(user_header)) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; };
  if (user_header_.empty() || user_header_ == secret_header || !std::ranges::all_of(user_header_, is_plain))
    throw bad_input("--sign-on-header: '{}' is not the name of a header like Remote-User", user_header);
}

std::optional<std::string> TrustedProxy::visitor_of(const Request& request) const {
  std::string name = request.header(user_header_).value_or("");
  if (name.empty()) return std::nullopt;
  if (sha256(request.header(secret_header).value_or("")) != secret_hash_) {
    throw forbidden(
        "this request names a user, but its header Traygrid-Proxy-Secret is missing or differs from "
        "the master's --sign-on-secret; tell the grid's admin");
  }
  // Tidying a name could make it another person's.
  if (store::accept_name(name) != name) {
    throw forbidden(
        "the name that the proxy gives you has stray spaces, or is not composed UTF-8; ask the grid's "
        "admin for an invite");
  }
  return name;
}

}  // namespace traygrid::http
