#include "common/crypto/pin.hpp"

#include <openssl/pem.h>

#include "common/crypto/sha256.hpp"

namespace traygrid {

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
