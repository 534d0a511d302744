#include "master/http/tickets.hpp"

#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>

#include <array>
#include <stdexcept>

#include "common/text/quantities.hpp"

namespace traygrid::http {
namespace {

constexpr std::chrono::seconds lifetime = std::chrono::minutes(10);
constexpr std::size_t signature_bytes = 32;

std::string hmac_sha256(const std::string& key, const std::string& text) {
  std::array<unsigned char, signature_bytes> signature{};
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
           reinterpret_cast<const unsigned char*>(text.data()), text.size(), signature.data(),
           nullptr) == nullptr)
    throw std::runtime_error("OpenSSL cannot sign a ticket");
  return fmt::format("{:02x}", fmt::join(signature, ""));
}

}  // namespace

std::string Tickets::issue(const Address& address, std::string_view token_hash, Clock::time_point now) const {
  return signed_ticket(address, token_hash, seconds_since_start(now) + lifetime.count());
}

std::optional<std::string> Tickets::redeem(Address address, Clock::time_point now) const {
  const auto entry = address.parameters.extract(parameter);
  if (!entry) return std::nullopt;
  const std::string& ticket = entry.mapped();
  std::string_view rest = ticket;
  const std::int64_t expiry = parse_integer(take_until(rest, '.')).value_or(0);
  const std::string_view token_hash = take_until(rest, '.');
  const std::string genuine = signed_ticket(address, token_hash, expiry);
  const bool good = seconds_since_start(now) < expiry && ticket.size() == genuine.size() &&
                    CRYPTO_memcmp(ticket.data(), genuine.data(), genuine.size()) == 0;
  return good ? std::optional(std::string(token_hash)) : std::nullopt;
}

std::int64_t Tickets::seconds_since_start(Clock::time_point now) const {
  return std::chrono::duration_cast<std::chrono::seconds>(now - start_).count();
}

// Each text goes in with its length, so that no two addresses read alike.
std::string Tickets::signed_ticket(const Address& address, std::string_view token_hash,
                                   std::int64_t expiry) const {
  const std::string terms = fmt::format("{}.{}", expiry, token_hash);
  std::string text;
  const auto add = [&](std::string_view word) { text += fmt::format("{}:{}", word.size(), word); };
  add(terms);
  add(address.route);
  for (const auto& [name, value] : address.parameters) {
    add(name);
    add(value);
  }
  return fmt::format("{}.{}", terms, hmac_sha256(key_, text));
}

}  // namespace traygrid::http
