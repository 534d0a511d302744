#include "worker/update/trusted_key.hpp"

#include <fstream>

#include "common/base/error.hpp"
#include "common/crypto/ed25519.hpp"
#include "common/log.hpp"
#include "common/os/disk.hpp"

namespace traygrid::update {

namespace fs = std::filesystem;

std::string TrustedKey::read() const {
  std::string key;
  std::ifstream(file_) >> key;
  return ed25519::is_public_key(key) ? key : "";
}

void TrustedKey::accept(const std::string& key) const {
  if (!ed25519::is_public_key(key))
    throw bad_input(
        "that is no release key, which has 44 characters and ends in '=': ask the grid's admin for it");
  save_private_file(file_, key + '\n');
  // Root may accept it for a service, whose account must then be able to read it.
  fs::permissions(file_, fs::perms::group_read | fs::perms::others_read, fs::perm_options::add);
  log::info("trusting releases and plug-ins that are signed by the key {}", key);
}

void TrustedKey::follow(const release::Keyring& keyring) const {
  const std::string trusted = read();
  if (keyring.key.empty() || keyring.key == trusted) return;
  try {
    if (trusted.empty()) throw Error(Error::Kind::untrusted, "it has no release key");
    release::check_succession(trusted, keyring);
  } catch (const Error& error) {
    throw Error(error.kind(), fmt::format("{}; if the grid's admin confirms the key, the owner can run "
                                          "'traygrid-worker trust {}'",
                                          error.what(), keyring.key));
  }
  accept(keyring.key);
}

}  // namespace traygrid::update
