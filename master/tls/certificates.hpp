// The grid's own certificate authority, and the master's certificate that it signs.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "master/tls/key_pair.hpp"

namespace traygrid {

// What clients know it by.
struct Authority {
  std::string pem;
  std::string pin;
};

// What a data folder keeps in ca.key: a private key, and its certificate.
std::string new_authority();

// The certificate alone, in PEM. Nothing if the key or the certificate is damaged.
std::optional<std::string> certificate_of_authority(std::string_view authority);

bool has_had_authority(const std::filesystem::path& data_folder);
// The first call makes it. Throws bad_input if it is lost or damaged.
Authority open_authority(const std::filesystem::path& data_folder);

// Browsers remember a certificate that their user has accepted, so it is kept in the data folder. It is
// replaced only if it lacks one of `hosts`, is about to expire, or is not the authority's.
KeyPair grids_certificate(const std::filesystem::path& data_folder, const std::vector<std::string>& hosts);

}  // namespace traygrid
