#include "master/tls/chooser.hpp"

#include <openssl/ssl.h>

#include <algorithm>

namespace traygrid {
namespace {

constexpr std::size_t max_holders = 50'000;
constexpr std::size_t max_host_bytes = 255;

int slot_of_client() {
  static const int slot = SSL_get_ex_new_index(0, nullptr, nullptr, nullptr, nullptr);
  return slot;
}

// What follows the first `skipped` bytes of one of the hello's extensions. Empty if it has none.
std::string_view extension_of(SSL* connection, unsigned type, std::size_t skipped) {
  const unsigned char* bytes = nullptr;
  std::size_t size = 0;
  if (SSL_client_hello_get0_ext(connection, type, &bytes, &size) != 1 || size < skipped) return {};
  return std::string_view(reinterpret_cast<const char*>(bytes), size).substr(skipped);
}

// The one host name follows two lengths and a type (RFC 6066), and the protocols one length (RFC 7301).
void read_hello(SSL* connection, CertificateChooser::Client& client) {
  client.wanted_host = extension_of(connection, TLSEXT_TYPE_server_name, 5).substr(0, max_host_bytes);
  const std::string_view protocols =
      extension_of(connection, TLSEXT_TYPE_application_layer_protocol_negotiation, 2);
  client.offers_protocols = !protocols.empty();
  client.is_pinned = protocols.find(pinned_protocol) != std::string_view::npos;
}

}  // namespace

void CertificateChooser::set_grids(KeyPair pair) {
  const std::scoped_lock lock(mutex_);
  grids_ = std::make_shared<KeyPair>(std::move(pair));
}

void CertificateChooser::set_admins(KeyPair pair) {
  const std::scoped_lock lock(mutex_);
  admins_ = std::make_shared<KeyPair>(std::move(pair));
}

void CertificateChooser::serve(SSL_CTX* context) { SSL_CTX_set_client_hello_cb(context, on_hello, this); }

void CertificateChooser::introduce(SSL* connection, Client& client) {
  SSL_set_ex_data(connection, slot_of_client(), &client);
}

void CertificateChooser::note_fetch_of_authority(const Client& client) {
  const std::scoped_lock lock(mutex_);
  if (client.offers_protocols || !admins_) return;
  if (holders_of_authority_.size() >= max_holders) holders_of_authority_.clear();
  holders_of_authority_.emplace(client.address, client.wanted_host);
}

// Another program at that address may go by the admin's certificate, and then gets it at its next try.
void CertificateChooser::note_failed_handshake(const Client& client) {
  const std::scoped_lock lock(mutex_);
  if (client.got_grids_certificate && !client.offers_protocols)
    holders_of_authority_.erase({client.address, client.wanted_host});
}

int CertificateChooser::on_hello(SSL* connection, int* alert, void* chooser) {
  Client& client = *static_cast<Client*>(SSL_get_ex_data(connection, slot_of_client()));
  read_hello(connection, client);
  if (static_cast<CertificateChooser*>(chooser)->choose(client)->present_on(connection))
    return SSL_CLIENT_HELLO_SUCCESS;
  *alert = SSL_AD_INTERNAL_ERROR;
  return SSL_CLIENT_HELLO_ERROR;
}

std::shared_ptr<const KeyPair> CertificateChooser::choose(Client& client) {
  const std::scoped_lock lock(mutex_);
  if (!grids_ || !admins_) return grids_ ? grids_ : admins_;
  const bool is_covered =
      client.wanted_host.empty() ? admins_->covers_an_address() : admins_->covers(client.wanted_host);
  const bool holds_authority =
      !client.offers_protocols && holders_of_authority_.contains({client.address, client.wanted_host});
  client.got_grids_certificate = client.is_pinned || !is_covered || holds_authority;
  return client.got_grids_certificate ? grids_ : admins_;
}

}  // namespace traygrid
