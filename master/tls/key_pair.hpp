// A certificate with its private key, as OpenSSL holds them.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/crypto/pin.hpp"

struct evp_pkey_st;
struct ssl_st;

namespace traygrid {

struct KeyPair {
  Certificate certificate{nullptr, nullptr};
  std::unique_ptr<evp_pkey_st, void (*)(evp_pkey_st*)> key{nullptr, nullptr};
  std::vector<Certificate> issuers;

  // Both are in PEM, and may be one text. Throws bad_input unless a TLS server could use them.
  static KeyPair parse(std::string_view chain_pem, std::string_view key_pem);

  // Makes it the one that the server shows on this connection.
  bool present_on(ssl_st* connection) const;
  // Whether it is valid now, and for so many days more.
  bool is_valid_for(int days) const;
  // `host` is a name or an address.
  bool covers(const std::string& host) const;
  bool covers_an_address() const;
};

}  // namespace traygrid
