#include "master/store/releases.hpp"

#include <algorithm>

#include "common/crypto/ed25519.hpp"
#include "master/store/audit.hpp"
#include "master/store/blob_rows.hpp"

namespace traygrid::store {
namespace {

using release::Keyring;
using release::Manifest;
using release::Publication;

constexpr int releases_kept = 5;  // For each platform.

void check_key(const Keyring& present, const Publication& publication) {
  if (!ed25519::is_public_key(publication.keyring.key))
    throw bad_input("the signing key is missing or malformed");
  if (present.key.empty() || publication.new_trust) return;
  try {
    release::check_succession(present.key, publication.keyring);
  } catch (const Error& error) {
    throw bad_input(
        "{}. Use the grid's key, or one made with 'traygrid release keygen --replaces'; if it is lost, "
        "see --new-trust",
        error.what());
  }
}

void check_release(Database& database, const Manifest& manifest) {
  const auto newest = database.one<std::string>(
      "SELECT version FROM releases WHERE platform = ? ORDER BY id DESC LIMIT 1", manifest.platform);
  if (newest && !release::is_newer(manifest.version, *newest)) {
    throw bad_input("{} is not newer than {}, which is published for {}: give it a higher version",
                    manifest.version, *newest, manifest.platform);
  }
  for (const release::Entry& file : manifest.files) {
    if (blob_size(database, file.sha256, std::nullopt) != file.size)
      throw bad_input("the release's file {} has not been uploaded", file.name);
  }
}

// Workers that have been away for long still need the oldest handovers, so none is ever dropped.
void adopt_key(Database& database, Keyring ring, const Keyring& offered, const std::string& actor) {
  if (ring.key == offered.key) return;
  for (const release::Handover& handover : offered.handovers) {
    if (std::ranges::count(ring.handovers, handover.signature, &release::Handover::signature) == 0)
      ring.handovers.push_back(handover);
  }
  ring.key = offered.key;
  database.run("INSERT INTO keyring VALUES (1, ?1) ON CONFLICT (id) DO UPDATE SET keyring = ?1", ring);
  audit(database, {actor, "publish", "signing key", ring.key});
}

// Keeps the newest few, and the newest that is released.
void forget_old_releases(Database& database, const std::string& platform) {
  const auto old = database.all<std::int64_t>(
      "SELECT id FROM releases WHERE platform = ?1"
      "  AND id NOT IN (SELECT id FROM releases WHERE platform = ?1 ORDER BY id DESC LIMIT ?2)"
      "  AND id IS DISTINCT FROM (SELECT max(id) FROM releases WHERE platform = ?1 AND stage = 'released')",
      platform, releases_kept);
  for (const std::int64_t id : old) {
    database.run(
        "INSERT INTO spent_blobs SELECT sha256 FROM release_blobs WHERE release = ? ON CONFLICT DO NOTHING",
        id);
    database.run("DELETE FROM releases WHERE id = ?", id);
  }
}

void add_release(Database& database, const Manifest& manifest, const Publication& publication) {
  const std::int64_t id = *database.one<std::int64_t>(
      "INSERT INTO releases (platform, version, key, manifest, stage, canaries, soak_ms)"
      "  VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id",
      manifest.platform, manifest.version, publication.keyring.key, *publication.manifest,
      publication.canaries > 0 ? release::Stage::canary : release::Stage::released, publication.canaries,
      publication.soak);
  for (const release::Entry& file : manifest.files)
    database.run("INSERT INTO release_blobs VALUES (?, ?) ON CONFLICT DO NOTHING", file.sha256, id);
  forget_old_releases(database, manifest.platform);
}

void require_release(Database& database, const std::string& version) {
  if (!database.has_rows("SELECT 1 FROM releases WHERE version = ?", version))
    throw not_found("there is no release {}; 'traygrid release status' lists them", version);
}

std::vector<release::WorkerVersion> list_versions(Database& database) {
  using release::WorkerVersion;
  Rows rows = database.query(
      "SELECT id, coalesce(name, ''), platform, version, obstacle, refusals"
      "  FROM worker_versions JOIN workers ON id = worker"
      "  WHERE id IN (SELECT worker FROM tokens) ORDER BY id");
  return rows.all(&WorkerVersion::id, &WorkerVersion::name, &WorkerVersion::platform, &WorkerVersion::version,
                  &WorkerVersion::obstacle, &WorkerVersion::refusals);
}

}  // namespace

Keyring load_keyring(Database& database) {
  return database.one<Keyring>("SELECT keyring FROM keyring").value_or(Keyring());
}

void publish(Database& database, const Publication& publication, const std::string& actor) {
  if (publication.canaries < 0 || publication.soak.count() < 0)
    throw bad_input("neither canaries nor their soak time can be negative");
  const Keyring present = load_keyring(database);
  check_key(present, publication);
  if (!publication.manifest) return adopt_key(database, present, publication.keyring, actor);

  const Manifest manifest = release::verify(*publication.manifest, publication.keyring.key);
  if (database.has_rows("SELECT 1 FROM releases WHERE manifest = ?", *publication.manifest)) return;
  check_release(database, manifest);
  adopt_key(database, present, publication.keyring, actor);
  add_release(database, manifest, publication);
  audit(database, {actor, "publish", "release " + manifest.version, manifest.platform});
}

void halt_release(Database& database, const std::string& version, const std::string& actor) {
  require_release(database, version);
  database.run("UPDATE releases SET stage = 'halted', reason = ? WHERE version = ? AND stage != 'halted'",
               "by " + actor, version);
  if (database.changed_rows() > 0) audit(database, {actor, "halt", "release " + version});
}

void resume_release(Database& database, const std::string& version, const std::string& actor) {
  require_release(database, version);
  database.run(
      "UPDATE releases SET reason = '', stage = CASE"
      "    WHEN canaries > (SELECT count(*) FROM canaries WHERE release = id AND passed = 1) THEN ? ELSE ? "
      "END"
      "  WHERE version = ? AND stage = 'halted'",
      release::Stage::canary, release::Stage::released, version);
  if (database.changed_rows() > 0) audit(database, {actor, "resume", "release " + version});
}

std::optional<Manifest> newest_release(Database& database, const std::string& platform,
                                       const std::string& trusted_key) {
  const Keyring ring = load_keyring(database);
  if (!release::leads_to(trusted_key, ring)) return std::nullopt;
  const std::string& key = ring.key;
  const auto manifest = database.one<release::SignedManifest>(
      "SELECT manifest FROM releases WHERE platform = ? AND key = ? AND stage = 'released'"
      "  ORDER BY id DESC LIMIT 1",
      platform, key);
  return manifest ? std::optional(release::verify(*manifest, key)) : std::nullopt;
}

std::optional<std::uint64_t> release_file_size(Database& database, const std::string& sha256) {
  return database.one<std::uint64_t>(
      "SELECT size FROM blobs JOIN release_blobs USING (sha256) WHERE sha256 = ?", sha256);
}

release::Overview survey_releases(Database& database) {
  release::Overview overview{.key = load_keyring(database).key, .workers = list_versions(database)};
  Rows rows = database.query(
      "SELECT version, platform, stage, reason, canaries,"
      "  (SELECT count(*) FROM canaries WHERE release = id AND passed = 1) FROM releases ORDER BY id DESC");
  while (rows.next()) {
    release::ReleaseStatus& each = overview.releases.emplace_back();
    rows.into(each.version, each.platform, each.stage, each.reason, each.canaries, each.passed);
    for (const release::WorkerVersion& worker : overview.workers) {
      if (worker.platform != each.platform) continue;
      if (worker.version == each.version) ++each.running;
      if (std::ranges::count(worker.refusals, each.version, &release::Refusal::version) > 0) ++each.refused;
    }
  }
  return overview;
}

}  // namespace traygrid::store
