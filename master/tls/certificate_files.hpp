// Reads the master's certificates from their files, and keeps them current while it runs.
#pragma once

#include <thread>

#include "master/tls/certificates.hpp"
#include "master/tls/chooser.hpp"

namespace traygrid {

// From now on SIGHUP stops nothing, and has the files read again. Call it before any thread starts, and
// before `stop_token_of_process`.
void reserve_hang_up_for_certificates();

class CertificateFiles {
 public:
  struct Settings {
    std::filesystem::path data_folder;
    std::vector<std::string> hosts;
    std::filesystem::path admins_chain;  // Empty without --cert.
    std::filesystem::path admins_key;
  };

  // Throws if the files cannot be used now. Later, a certificate stays until a sound one takes its place.
  CertificateFiles(Settings settings, CertificateChooser& chooser);

  // Empty in a grid that has had the admin's certificate from its first start.
  const Authority& authority() const { return authority_; }

 private:
  using Texts = std::pair<std::string, std::string>;

  void watch(const std::stop_token& stop);
  void renew_grids();
  void renew_admins(bool is_asked);
  Texts read_admins() const;

  const Settings settings_;
  CertificateChooser& chooser_;
  Authority authority_;
  Texts admins_in_use_;
  std::string last_complaint_;
  std::jthread watcher_;
};

}  // namespace traygrid
