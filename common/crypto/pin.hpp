#pragma once

#include <memory>
#include <string>
#include <string_view>

struct x509_st;

namespace traygrid {

using Certificate = std::unique_ptr<x509_st, void (*)(x509_st*)>;

// A client that offers this protocol in its TLS hello gets the certificate that the pinned authority has
// signed.
inline constexpr std::string_view pinned_protocol = "traygrid-pin";

// The file of the authorities that this system trusts.
std::string system_authorities_file();

// Null if `pem` holds none.
Certificate first_certificate(std::string_view pem);

// The SHA-256 of the first certificate's DER form, or nothing if `pem` holds none.
std::string pin_of(std::string_view pem);

}  // namespace traygrid
