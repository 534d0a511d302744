#include "master/backup/keys.hpp"

#include <algorithm>

#include "common/crypto/pin.hpp"
#include "common/os/disk.hpp"
#include "master/data_folder.hpp"
#include "master/tls/certificates.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> pins_in(const fs::path& folder) {
  std::vector<std::string> pins;
  for (const char* name : {"ca.key", "ca.pem"}) {
    if (fs::exists(folder / name)) pins.push_back(pin_of(read_file(folder / name)));
  }
  for (const char* name : invite_names) {
    const auto invite = read_invite(folder / name);
    if (invite && !invite->pin.empty()) pins.push_back(invite->pin);
  }
  return pins;
}

}  // namespace

std::optional<std::string> read_authority(const fs::path& folder) {
  if (!fs::exists(folder / "ca.key")) return std::nullopt;
  std::string authority = read_file(folder / "ca.key");
  return certificate_of_authority(authority) ? std::optional(std::move(authority)) : std::nullopt;
}

void save_authority(const fs::path& folder, const std::string& authority) {
  save_private_file(folder / "ca.key", authority);
  write_file(folder / "ca.pem", certificate_of_authority(authority).value());
}

std::optional<std::string> find_authority_damage(const fs::path& folder) {
  const fs::path key = folder / "ca.key";
  const fs::path certificate = folder / "ca.pem";
  if (const auto authority = read_authority(folder)) {
    if (!fs::exists(certificate) || read_file(certificate) == certificate_of_authority(*authority))
      return std::nullopt;
    return fmt::format("{} is damaged: it is not the certificate of the authority in ca.key",
                       certificate.string());
  }
  if (pins_in(folder).empty()) return std::nullopt;
  return fmt::format("{}, the key of the certificate authority, is {}", key.string(),
                     fs::exists(key) ? "damaged" : "missing");
}

bool knows_authority(const fs::path& folder, const std::string& authority) {
  return std::ranges::count(pins_in(folder), pin_of(authority)) > 0;
}

bool mend_authority(const fs::path& folder, const fs::path& other) {
  auto authority = read_authority(folder);
  if (!authority) authority = read_authority(other);
  if (!authority || !knows_authority(folder, *authority)) return false;
  save_authority(folder, *authority);
  return true;
}

}  // namespace traygrid
