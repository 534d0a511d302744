#include "worker/agent/uploads.hpp"

#include "common/crypto/sha256.hpp"
#include "common/log.hpp"
#include "worker/agent/stored_files.hpp"

namespace traygrid::agent {

std::vector<Part> upload_blob(MasterClient& master, const std::filesystem::path& folder, const Part& blob,
                              const std::stop_token& stop) {
  const auto bytes = is_sha256(blob.sha256) ? read_if_sound(folder / blob.sha256, blob) : std::nullopt;
  if (!bytes)
    throw DamagedCopy(bad_input("blob {} in {} is damaged or missing", blob.sha256, folder.string()));
  std::vector<Part> pieces;
  for (std::string_view rest = *bytes; pieces.empty() || !rest.empty();) {
    const std::string_view piece = rest.substr(0, master.body_limit());
    const std::string name = piece.size() == bytes->size() ? blob.sha256 : sha256(piece);
    try {
      master.put_blob(name, piece, stop);
      pieces.push_back({name, piece.size()});
      rest.remove_prefix(piece.size());
    } catch (const BodyRefused& error) {
      log::warn("{}", error.what());  // The limit has shrunk, and no request of the least size is refused so.
    }
  }
  return pieces;
}

}  // namespace traygrid::agent
