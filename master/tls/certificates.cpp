#include "master/tls/certificates.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <memory>

#include "common/base/error.hpp"
#include "common/crypto/pin.hpp"
#include "common/crypto/random.hpp"
#include "common/log.hpp"
#include "common/os/disk.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

constexpr int authority_days = 50 * 365;
constexpr int server_days = 820;  // Browsers refuse more than 825.
constexpr int days_to_spare = 30;

void require(bool success, std::string_view action) {
  if (success) return;
  const char* reason = ERR_reason_error_string(ERR_get_error());
  throw unavailable("cannot {}: {}", action, reason != nullptr ? reason : "unknown error");
}

std::string pem_of(auto write) {
  const Owned<BIO> text(BIO_new(BIO_s_mem()), BIO_free_all);
  require(write(text.get()) == 1, "write a certificate");
  char* bytes = nullptr;
  const long size = BIO_get_mem_data(text.get(), &bytes);
  return {bytes, static_cast<std::size_t>(size)};
}

std::string certificate_pem(const KeyPair& pair) {
  return pem_of([&](BIO* out) { return PEM_write_bio_X509(out, pair.certificate.get()); });
}

std::string key_pem(const KeyPair& pair) {
  return pem_of([&](BIO* out) {
    return PEM_write_bio_PrivateKey(out, pair.key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
}

KeyPair draft_pair(const std::string& name, int days) {
  KeyPair pair{{X509_new(), X509_free}, {EVP_EC_gen("P-256"), EVP_PKEY_free}};
  require(pair.certificate && pair.key, "make a key");
  X509* certificate = pair.certificate.get();
  X509_set_version(certificate, X509_VERSION_3);
  ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate),
                          std::stoull(random_token().substr(0, 15), nullptr, 16) + 1);
  X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, nullptr);
  X509_time_adj_ex(X509_getm_notAfter(certificate), days, 0, nullptr);
  X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_UTF8,
                             reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0);
  X509_set_pubkey(certificate, pair.key.get());
  return pair;
}

void sign(const KeyPair& subject, const KeyPair& issuer,
          std::vector<std::pair<int, std::string>> extensions) {
  X509* certificate = subject.certificate.get();
  X509_set_issuer_name(certificate, X509_get_subject_name(issuer.certificate.get()));
  extensions.emplace_back(NID_subject_key_identifier, "hash");
  extensions.emplace_back(NID_authority_key_identifier, "keyid:always");
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer.certificate.get(), certificate, nullptr, nullptr, 0);
  for (const auto& [id, value] : extensions) {
    const Owned<X509_EXTENSION> extension(X509V3_EXT_conf_nid(nullptr, &context, id, value.c_str()),
                                          X509_EXTENSION_free);
    require(extension && X509_add_ext(certificate, extension.get(), -1) == 1, "certify " + value);
  }
  require(X509_sign(certificate, issuer.key.get(), EVP_sha256()) > 0, "sign a certificate");
}

// ca.key holds the certificate as well as the key, so that one atomic write makes the authority.
std::optional<KeyPair> parse_authority(std::string_view pem) {
  const Owned<BIO> text(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free_all);
  Owned<EVP_PKEY> key(PEM_read_bio_PrivateKey(text.get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
  Owned<X509> certificate(PEM_read_bio_X509(text.get(), nullptr, nullptr, nullptr), X509_free);
  const Owned<EVP_PKEY_CTX> context(key ? EVP_PKEY_CTX_new(key.get(), nullptr) : nullptr, EVP_PKEY_CTX_free);
  const bool is_sound = context && certificate && EVP_PKEY_pairwise_check(context.get()) == 1 &&
                        X509_check_private_key(certificate.get(), key.get()) == 1 &&
                        X509_verify(certificate.get(), key.get()) == 1;
  ERR_clear_error();
  if (!is_sound) return std::nullopt;
  return KeyPair{std::move(certificate), std::move(key)};
}

Error lost_authority(const fs::path& data_folder, std::string_view how) {
  return bad_input(
      "{0} {1} ca.key: restore it with 'traygrid-master check --data {0} --mend-from BACKUP', or delete "
      "ca.key "
      "and ca.pem and give everyone a new invite",
      data_folder.string(), how);
}

KeyPair load_authority(const fs::path& data_folder) {
  std::optional<KeyPair> authority = parse_authority(read_file(data_folder / "ca.key"));
  if (!authority) throw lost_authority(data_folder, "has a damaged");
  return std::move(*authority);
}

std::string alternative_names(const std::vector<std::string>& hosts) {
  std::string names = "DNS:localhost,IP:127.0.0.1,IP:::1";
  for (const std::string& host : hosts) {
    const Owned<ASN1_OCTET_STRING> address(a2i_IPADDRESS(host.c_str()), ASN1_OCTET_STRING_free);
    names += (address ? ",IP:" : ",DNS:") + host;
  }
  ERR_clear_error();
  return names;
}

std::optional<KeyPair> load_if_fit(const fs::path& file, const KeyPair& authority,
                                   const std::vector<std::string>& hosts) {
  try {
    const std::string pem = read_file(file);
    KeyPair server = KeyPair::parse(pem, pem);
    const bool is_fit =
        X509_verify(server.certificate.get(), authority.key.get()) == 1 &&
        server.is_valid_for(days_to_spare) &&
        std::ranges::all_of(hosts, [&](const std::string& host) { return server.covers(host); });
    ERR_clear_error();
    return is_fit ? std::optional(std::move(server)) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

std::string new_authority() {
  const KeyPair authority = draft_pair("Traygrid authority " + random_token().substr(0, 8), authority_days);
  sign(authority, authority,
       {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
        {NID_key_usage, "critical,keyCertSign,cRLSign"}});
  return key_pem(authority) + certificate_pem(authority);
}

std::optional<std::string> certificate_of_authority(std::string_view authority) {
  const std::optional<KeyPair> pair = parse_authority(authority);
  return pair ? std::optional(certificate_pem(*pair)) : std::nullopt;
}

bool has_had_authority(const fs::path& data_folder) {
  return fs::exists(data_folder / "ca.key") || fs::exists(data_folder / "ca.pem");
}

Authority open_authority(const fs::path& data_folder) {
  if (!has_had_authority(data_folder)) save_private_file(data_folder / "ca.key", new_authority());
  if (!fs::exists(data_folder / "ca.key")) throw lost_authority(data_folder, "has lost");
  const std::string pem = certificate_pem(load_authority(data_folder));
  const fs::path public_copy = data_folder / "ca.pem";
  if (!fs::exists(public_copy) || read_file(public_copy) != pem) write_file(public_copy, pem);
  return {pem, pin_of(pem)};
}

KeyPair grids_certificate(const fs::path& data_folder, const std::vector<std::string>& hosts) {
  const fs::path file = data_folder / "server.key";
  const KeyPair authority = load_authority(data_folder);
  if (auto kept = load_if_fit(file, authority, hosts)) return std::move(*kept);

  KeyPair server = draft_pair("Traygrid master", server_days);
  sign(server, authority,
       {{NID_basic_constraints, "critical,CA:FALSE"},
        {NID_key_usage, "critical,digitalSignature"},
        {NID_ext_key_usage, "serverAuth"},
        {NID_subject_alt_name, alternative_names(hosts)}});
  try {
    save_private_file(file, key_pem(server) + certificate_pem(server));
  } catch (const std::runtime_error& error) {
    log::warn("{}; so the next start makes yet another certificate", error.what());
  }
  return server;
}

}  // namespace traygrid
