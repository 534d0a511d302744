#include "master/tls/key_pair.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <chrono>

#include "common/base/error.hpp"

namespace traygrid {
namespace {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

Owned<BIO> reader_of(std::string_view text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free_all};
}

// It leaves no error behind, for OpenSSL would blame this thread's next call.
Error refusal(std::string_view what) {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return bad_input("{} ({})", what, reason != nullptr ? reason : "unknown cause");
}

std::vector<Certificate> read_chain(std::string_view pem) {
  std::vector<Certificate> chain;
  const Owned<BIO> text = reader_of(pem);
  ERR_clear_error();
  while (X509* next = PEM_read_bio_X509(text.get(), nullptr, nullptr, nullptr))
    chain.emplace_back(next, X509_free);
  if (chain.empty() || ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE)
    throw refusal("the certificate is damaged, or is not in PEM");
  ERR_clear_error();
  return chain;
}

}  // namespace

KeyPair KeyPair::parse(std::string_view chain_pem, std::string_view key_pem) {
  KeyPair pair{.issuers = read_chain(chain_pem)};
  pair.certificate = std::move(pair.issuers.front());
  pair.issuers.erase(pair.issuers.begin());
  std::string no_password;  // Without one, OpenSSL would ask at the terminal.
  pair.key = {PEM_read_bio_PrivateKey(reader_of(key_pem).get(), nullptr, nullptr, no_password.data()),
              EVP_PKEY_free};
  if (!pair.key) throw refusal("the key is damaged, has a password, or is not in PEM");
  const Owned<EVP_PKEY_CTX> check(EVP_PKEY_CTX_new(pair.key.get(), nullptr), EVP_PKEY_CTX_free);
  if (X509_check_private_key(pair.certificate.get(), pair.key.get()) != 1 ||
      EVP_PKEY_pairwise_check(check.get()) == 0)
    throw refusal("the key is not the certificate's");

  const Owned<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  const Owned<SSL> trial(SSL_new(context.get()), SSL_free);
  if (!trial || !pair.present_on(trial.get())) throw refusal("TLS cannot use the certificate");
  ERR_clear_error();
  return pair;
}

bool KeyPair::present_on(SSL* connection) const {
  SSL_certs_clear(connection);
  bool taken = SSL_use_cert_and_key(connection, certificate.get(), key.get(), nullptr, /*override=*/1) == 1;
  for (const Certificate& issuer : issuers)
    taken = taken && SSL_add1_chain_cert(connection, issuer.get()) == 1;
  return taken;
}

bool KeyPair::is_valid_for(int days) const {
  std::time_t then =
      std::chrono::system_clock::to_time_t(std::chrono::system_clock::now() + std::chrono::days(days));
  return X509_cmp_current_time(X509_get0_notBefore(certificate.get())) < 0 &&
         X509_cmp_time(X509_get0_notAfter(certificate.get()), &then) > 0;
}

bool KeyPair::covers(const std::string& host) const {
  return X509_check_ip_asc(certificate.get(), host.c_str(), 0) == 1 ||
         X509_check_host(certificate.get(), host.data(), host.size(), 0, nullptr) == 1;
}

bool KeyPair::covers_an_address() const {
  const Owned<GENERAL_NAMES> names(static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(
                                       certificate.get(), NID_subject_alt_name, nullptr, nullptr)),
                                   GENERAL_NAMES_free);
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
    if (sk_GENERAL_NAME_value(names.get(), i)->type == GEN_IPADD) return true;
  }
  return false;
}

}  // namespace traygrid
