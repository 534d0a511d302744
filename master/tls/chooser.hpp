// Chooses the certificate for each connection, so that one port serves pinned clients and browsers alike.
//
// A master may have two: the grid's, which its own authority has signed, and the admin's, from --cert. With
// both, the admin's is shown, except to a client that
// - offers `pinned_protocol` in its hello, as Traygrid's programs do if their invite has a pin;
// - asks for a host that the admin's does not cover;
// - offers no protocol, and has fetched /ca.pem from the same address, as the line that installs a worker
// does.
//
// Both are the master's own, so whoever sways the choice gains nothing. Any thread may call.
#pragma once

#include <mutex>
#include <set>

#include "master/tls/key_pair.hpp"

struct ssl_ctx_st;

namespace traygrid {

class CertificateChooser {
 public:
  // What is known of the other end of one connection.
  struct Client {
    std::string address;
    std::string wanted_host;  // Empty if it goes by the master's address.
    bool offers_protocols = false;
    bool is_pinned = false;
    bool got_grids_certificate = false;
  };

  void set_grids(KeyPair pair);
  void set_admins(KeyPair pair);

  // From now on it chooses for each connection of `context`, all of which must first be given to `introduce`.
  void serve(ssl_ctx_st* context);
  // `client` is filled in by the handshake, and must outlast it.
  static void introduce(ssl_st* connection, Client& client);

  void note_fetch_of_authority(const Client& client);
  void note_failed_handshake(const Client& client);

 private:
  static int on_hello(ssl_st* connection, int* alert, void* chooser);
  std::shared_ptr<const KeyPair> choose(Client& client);

  std::mutex mutex_;
  std::shared_ptr<const KeyPair> grids_;
  std::shared_ptr<const KeyPair> admins_;
  std::set<std::pair<std::string, std::string>> holders_of_authority_;  // By address and wanted host.
};

}  // namespace traygrid
