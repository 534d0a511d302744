#include "common/crypto/pin.hpp"

#include <openssl/pem.h>

#include <cstdlib>
#include <filesystem>

#include "common/crypto/sha256.hpp"

namespace traygrid {

// A package's own OpenSSL does not know where the system keeps them.
std::string system_authorities_file() {
  if (const char* chosen = std::getenv(X509_get_default_cert_file_env())) return chosen;
  for (const char* file : {X509_get_default_cert_file(), "/etc/ssl/certs/ca-certificates.crt",
                           "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"}) {
    if (std::error_code absent; std::filesystem::exists(file, absent)) return file;
  }
  return X509_get_default_cert_file();
}

Certificate first_certificate(std::string_view pem) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> text(
      BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  return {PEM_read_bio_X509(text.get(), nullptr, nullptr, nullptr), X509_free};
}

std::string pin_of(std::string_view pem) {
  const Certificate certificate = first_certificate(pem);
  if (!certificate) return "";
  std::string der(i2d_X509(certificate.get(), nullptr), '\0');
  auto* cursor = reinterpret_cast<unsigned char*>(der.data());
  i2d_X509(certificate.get(), &cursor);
  return sha256(der);
}

}  // namespace traygrid
