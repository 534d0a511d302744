// The master's TLS identity.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace traygrid {

struct Certificates {
  std::string chain_pem;
  std::string key_pem;
  std::string authority_pem;  // Empty with the admin's own certificate.
  std::string pin;            // Likewise.
};

// What a data folder keeps in ca.key: a private key, and its certificate.
std::string new_authority();

// The certificate alone, in PEM. Nothing if the key or the certificate is damaged.
std::optional<std::string> certificate_of_authority(std::string_view authority);

// A fresh certificate for `hosts`, signed by the folder's own authority, which the first call makes.
Certificates issue_certificates(const std::filesystem::path& data_folder,
                                const std::vector<std::string>& hosts);

}  // namespace traygrid
