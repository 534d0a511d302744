#include "common/crypto/ed25519.hpp"

#include <openssl/evp.h>
#include <openssl/pem.h>

#include <memory>

#include "common/base/error.hpp"
#include "common/crypto/base64.hpp"

namespace traygrid::ed25519 {
namespace {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

constexpr std::size_t key_bytes = 32;
constexpr std::size_t signature_bytes = 64;

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

unsigned char* room_in(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

void require(bool success) {
  if (!success) throw unavailable("OpenSSL cannot compute Ed25519");
}

std::string decoded_or_empty(std::string_view base64) {
  return or_nothing([&] { return from_base64(base64); }).value_or("");
}

Owned<EVP_PKEY> read_private_key(std::string_view pem) {
  const Owned<BIO> text(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free_all);
  pem_password_cb* const no_passphrase = [](char*, int, int, void*) { return -1; };
  Owned<EVP_PKEY> key(PEM_read_bio_PrivateKey(text.get(), nullptr, no_passphrase, nullptr), EVP_PKEY_free);
  if (!key || EVP_PKEY_get_id(key.get()) != EVP_PKEY_ED25519)
    throw bad_input("it is not an Ed25519 private key without a passphrase");
  return key;
}

}  // namespace

std::string new_private_key() {
  const Owned<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"), EVP_PKEY_free);
  const Owned<BIO> text(BIO_new(BIO_s_mem()), BIO_free_all);
  require(key && PEM_write_bio_PrivateKey(text.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) == 1);
  char* bytes = nullptr;
  const long size = BIO_get_mem_data(text.get(), &bytes);
  return {bytes, static_cast<std::size_t>(size)};
}

std::string public_key_of(std::string_view private_key) {
  std::string raw(key_bytes, '\0');
  std::size_t size = raw.size();
  require(EVP_PKEY_get_raw_public_key(read_private_key(private_key).get(), room_in(raw), &size) == 1);
  return to_base64(raw);
}

std::string sign(std::string_view private_key, std::string_view message) {
  const Owned<EVP_PKEY> key = read_private_key(private_key);
  const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::string raw(signature_bytes, '\0');
  std::size_t size = raw.size();
  require(context && EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, key.get()) == 1 &&
          EVP_DigestSign(context.get(), room_in(raw), &size, bytes_of(message), message.size()) == 1);
  return to_base64(raw);
}

bool is_public_key(std::string_view text) { return decoded_or_empty(text).size() == key_bytes; }

bool verify(std::string_view public_key, std::string_view message, std::string_view signature) {
  const std::string raw_key = decoded_or_empty(public_key);
  const std::string raw = decoded_or_empty(signature);
  if (raw_key.size() != key_bytes || raw.size() != signature_bytes) return false;
  const Owned<EVP_PKEY> key(
      EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, bytes_of(raw_key), key_bytes), EVP_PKEY_free);
  const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  require(key && context && EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, key.get()) == 1);
  return EVP_DigestVerify(context.get(), bytes_of(raw), raw.size(), bytes_of(message), message.size()) == 1;
}

}  // namespace traygrid::ed25519
