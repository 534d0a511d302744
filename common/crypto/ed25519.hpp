// Ed25519 signatures. A private key is PKCS #8 in PEM, as OpenSSL writes it; public keys and signatures are
// their raw bytes in base64.
#pragma once

#include <string>
#include <string_view>

namespace traygrid::ed25519 {

std::string new_private_key();

// Each throws bad_input unless `private_key` is one, without a passphrase.
std::string public_key_of(std::string_view private_key);
std::string sign(std::string_view private_key, std::string_view message);

bool is_public_key(std::string_view text);
// False too for a key or a signature that is malformed.
bool verify(std::string_view public_key, std::string_view message, std::string_view signature);

}  // namespace traygrid::ed25519
