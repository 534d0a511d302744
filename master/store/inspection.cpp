#include "master/store/inspection.hpp"

#include <fmt/format.h>

#include "common/base/text.hpp"
#include "common/os/disk.hpp"
#include "master/store/migrations.hpp"

namespace traygrid::store {
namespace {

// PostgreSQL has no check of its own that an ordinary role may run, but it complains of a page that it cannot
// read.
void read_every_row(Database& postgres) {
  for (const std::string& table :
       postgres.all<std::string>("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"))
    postgres.run_script(fmt::format("SELECT max(length(t::text)) FROM {} t", table));
}

std::optional<std::string> check_sqlite(Database& sqlite) {
  const std::string verdict = sqlite.one<std::string>("PRAGMA integrity_check(1)").value();
  if (verdict != "ok") return replace_all(replace_all(verdict, "*** in database main ***\n", ""), "\n", "; ");
  const auto table = sqlite.one<std::string>("PRAGMA foreign_key_check");
  if (table) return fmt::format("the table {} refers to a row that is missing", *table);
  return std::nullopt;
}

// A job holds on to the blobs that it has made until it is deleted, so its records must be searched.
std::vector<std::string> lost_blobs_that_nothing_names(Database& database) {
  if (!is_current(database)) return {};
  std::vector<std::string> blobs = database.all<std::string>(
      "SELECT sha256 FROM blobs b WHERE lost = 1"
      "  AND NOT EXISTS (SELECT 1 FROM plugins WHERE sha256 = b.sha256)"
      "  AND NOT EXISTS (SELECT 1 FROM release_blobs WHERE sha256 = b.sha256)"
      "  AND NOT EXISTS (SELECT 1 FROM checkpoint_blobs WHERE sha256 = b.sha256)");
  std::erase_if(blobs, [&](const std::string& sha256) {
    return database.has_rows(
        "SELECT 1 FROM job_blobs j WHERE sha256 = ?1 AND (for_all_packs = 1"
        "  OR EXISTS (SELECT 1 FROM packs WHERE job = j.job AND products LIKE ?2)"
        "  OR EXISTS (SELECT 1 FROM pack_data WHERE job = j.job AND data LIKE ?2)"
        "  OR EXISTS (SELECT 1 FROM failed_attempts WHERE job = j.job AND streams LIKE ?2)"
        "  OR EXISTS (SELECT 1 FROM votes WHERE job = j.job AND result LIKE ?2)"
        "  OR EXISTS (SELECT 1 FROM plans WHERE job = j.job AND plan LIKE ?2)) LIMIT 1",
        sha256, '%' + sha256 + '%');
  });
  return blobs;
}

}  // namespace

std::optional<std::string> find_broken_structure(Database& database) {
  try {
    if (!database.is_postgres()) return check_sqlite(database);
    read_every_row(database);
    return std::nullopt;
  } catch (const Failure& failure) {
    return failure.what();
  }
}

// The header holds, big-endian, the size of a page at byte 16 and the number of pages at byte 28.
bool looks_cut_short(const std::filesystem::path& file) {
  std::array<char, 32> header{};
  const DiskFile opened(file, DiskFile::Mode::read);
  if (opened.read_at(0, header) < header.size()) return true;
  const auto number = [&](std::size_t start, std::size_t bytes) {
    std::uint64_t value = 0;
    for (const char byte : std::span(header).subspan(start, bytes))
      value = value << 8U | static_cast<unsigned char>(byte);
    return value;
  };
  return opened.size() < number(16, 2) * number(28, 4);
}

std::vector<Part> all_blobs(Database& database) {
  std::vector<Part> blobs = database.query("SELECT sha256, size FROM blobs").all(&Part::sha256, &Part::size);
  for (const std::string& sha256 : lost_blobs_that_nothing_names(database))
    std::erase_if(blobs, [&](const Part& blob) { return blob.sha256 == sha256; });
  return blobs;
}

std::string users_of_blob(Database& database, const std::string& sha256) {
  std::vector<std::string> users;
  for (const JobId job :
       database.all<JobId>("SELECT job FROM job_blobs WHERE sha256 = ?1 UNION"
                           "  SELECT job FROM checkpoint_blobs WHERE sha256 = ?1 ORDER BY job",
                           sha256))
    users.push_back(fmt::format("job {}", job));
  for (const std::string& name :
       database.all<std::string>("SELECT name FROM plugins WHERE sha256 = ?", sha256))
    users.push_back("the plug-in " + name);
  for (const std::string& version : database.all<std::string>(
           "SELECT version FROM release_blobs JOIN releases ON id = release WHERE sha256 = ?", sha256))
    users.push_back("the release " + version);
  return users.empty() ? "no job" : fmt::format("{}", fmt::join(users, ", "));
}

}  // namespace traygrid::store
