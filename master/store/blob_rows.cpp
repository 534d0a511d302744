#include "master/store/blob_rows.hpp"

namespace traygrid::store {

void add_blob(Database& database, const Part& blob) {
  database.run("INSERT INTO blobs VALUES (?, ?) ON CONFLICT DO NOTHING", blob.sha256, blob.size);
}

void add_blob_owner(Database& database, const std::string& sha256, const std::string& owner) {
  database.run("INSERT INTO blob_owners VALUES (?, ?) ON CONFLICT DO NOTHING", sha256, owner);
}

std::optional<std::uint64_t> blob_size(Database& database, const std::string& sha256,
                                       const std::optional<std::string>& owner) {
  return database.one<std::uint64_t>(
      "SELECT size FROM blobs WHERE sha256 = ?1"
      "  AND (?2 IS NULL OR EXISTS (SELECT 1 FROM blob_owners WHERE sha256 = ?1 AND owner = ?2))",
      sha256, owner);
}

}  // namespace traygrid::store
