#include "master/store/rollout.hpp"

#include <algorithm>

#include "master/store/accounts.hpp"
#include "master/store/audit.hpp"
#include "master/store/releases.hpp"

namespace traygrid::store {
namespace {

using release::UpdateRequest;

constexpr std::chrono::milliseconds longest_silence = std::chrono::hours(1);

struct Candidate {
  std::int64_t id = 0;
  std::string version;
  release::Stage stage = release::Stage::canary;
};

void note_refusal(Database& database, WorkerId worker, const std::string& platform,
                  const release::Refusal& refusal) {
  const auto id = database.one<std::int64_t>(
      "DELETE FROM canaries WHERE worker = ? AND release ="
      "  (SELECT id FROM releases WHERE platform = ? AND version = ?) RETURNING release",
      worker, platform, refusal.version);
  if (!id) return;
  const std::string reason =
      fmt::format("worker {} ({}): {}", worker, name_of_worker(database, worker), refusal.reason);
  database.run("UPDATE releases SET stage = 'halted', reason = ? WHERE id = ? AND stage != 'halted'", reason,
               *id);
  if (database.changed_rows() > 0)
    audit(database, {master_actor, "halt", "release " + refusal.version, reason});
}

void note_running(Database& database, WorkerId worker, const UpdateRequest& request) {
  const auto id = database.one<std::int64_t>(
      "SELECT id FROM releases WHERE platform = ? AND version = ? AND stage = 'canary'", request.platform,
      request.version);
  if (!id) return;
  database.run(
      "UPDATE canaries SET running_since = coalesce(running_since, ms),"
      "    passed = CASE WHEN ms - coalesce(running_since, ms) >= soak_ms THEN 1 ELSE 0 END"
      "  FROM uptime, releases WHERE id = ?1 AND release = ?1 AND worker = ?2",
      *id, worker);
  database.run(
      "UPDATE releases SET stage = 'released'"
      "  WHERE id = ?1 AND canaries <= (SELECT count(*) FROM canaries WHERE release = ?1 AND passed = 1)",
      *id);
  if (database.changed_rows() > 0)
    audit(database, {master_actor, "release", "release " + request.version, "its canaries have passed"});
}

// A canary that has given up its place keeps its row, so that its verdict still counts if one comes.
bool admit_canary(Database& database, std::int64_t id, WorkerId worker) {
  database.run(
      "INSERT INTO canaries (release, worker) SELECT id, ?2 FROM releases WHERE id = ?1 AND canaries >"
      "  (SELECT count(*) FROM canaries JOIN worker_versions USING (worker), uptime"
      "   WHERE release = ?1 AND (passed = 1 OR (obstacle = '' AND seen_at > ms - ?3)))"
      "  ON CONFLICT DO NOTHING",
      id, worker, longest_silence);
  return database.has_rows("SELECT 1 FROM canaries WHERE release = ? AND worker = ?", id, worker);
}

std::vector<Candidate> list_candidates(Database& database, const UpdateRequest& request,
                                       const std::string& key) {
  Rows rows = database.query(
      "SELECT id, version, stage FROM releases WHERE platform = ? AND key = ? AND stage != 'halted'"
      "  ORDER BY id DESC",
      request.platform, key);
  std::vector<Candidate> candidates = rows.all(&Candidate::id, &Candidate::version, &Candidate::stage);
  std::erase_if(candidates, [&](const Candidate& each) {
    const bool refused = std::ranges::count(request.refusals, each.version, &release::Refusal::version) > 0;
    return refused || !release::is_newer(each.version, request.version);
  });
  return candidates;
}

}  // namespace

release::UpdateOffer offer_update(Database& database, WorkerId worker, const UpdateRequest& request) {
  release::UpdateOffer offer{.keyring = load_keyring(database)};
  if (request.version.empty()) return offer;
  database.run(
      "INSERT INTO worker_versions VALUES (?1, ?2, ?3, ?4, ?5, (SELECT ms FROM uptime)) ON CONFLICT (worker)"
      "  DO UPDATE SET platform = ?2, version = ?3, obstacle = ?4, refusals = ?5, seen_at = excluded.seen_at",
      worker, request.platform, request.version, request.obstacle, request.refusals);
  for (const release::Refusal& refusal : request.refusals)
    note_refusal(database, worker, request.platform, refusal);
  note_running(database, worker, request);
  if (!request.obstacle.empty()) return offer;

  for (const Candidate& each : list_candidates(database, request, offer.keyring.key)) {
    if (each.stage == release::Stage::canary && !admit_canary(database, each.id, worker)) continue;
    offer.version = each.version;
    offer.manifest =
        database.one<release::SignedManifest>("SELECT manifest FROM releases WHERE id = ?", each.id).value();
    break;
  }
  return offer;
}

}  // namespace traygrid::store
