#include "master/store/sign_ons.hpp"

#include <algorithm>

#include "common/crypto/random.hpp"
#include "common/crypto/sha256.hpp"
#include "master/store/audit.hpp"
#include "master/store/names.hpp"

namespace traygrid::store {
namespace {

std::vector<std::string> alike_among(std::vector<std::string> names, const std::string& name) {
  std::erase_if(names, [&](const std::string& other) { return !look_alike(name, other); });
  return names;
}

std::vector<std::string> barred_like(Database& database, const std::string& sign_on) {
  return alike_among(database.all<std::string>("SELECT sign_on FROM barred_sign_ons"), sign_on);
}

}  // namespace

std::optional<std::string> find_sign_on(Database& database, const std::string& sign_on) {
  if (auto hash = database.one<std::string>("SELECT sha256 FROM tokens WHERE sign_on = ?", sign_on))
    return hash;
  if (!barred_like(database, sign_on).empty()) {
    throw forbidden("an admin has removed '{}' from this grid; only an admin can undo that", sign_on);
  }
  const auto known =
      alike_among(database.all<std::string>("SELECT sign_on FROM tokens WHERE sign_on IS NOT NULL"), sign_on);
  if (known.empty()) return std::nullopt;
  throw forbidden(
      "you have signed on as '{}', and this grid knows '{}'. If that is you, sign on "
      "with that spelling; otherwise ask an admin for an invite",
      sign_on, known.front());
}

// A master whose first invites were revoked makes them anew, under the names of their roles.
void require_name_for_sign_on(Database& database, const std::string& sign_on) {
  auto names = database.all<std::string>(
      "SELECT DISTINCT name FROM tokens WHERE worker IS NULL AND uses_left IS DISTINCT FROM 0");
  names.insert(names.end(), {name_of(Role::admin), name_of(Role::worker), master_actor});
  const auto taken = alike_among(std::move(names), sign_on);
  if (taken.empty()) return;
  throw forbidden(
      "you have signed on as '{}', but the name '{}' is taken on this grid. Ask an admin "
      "to say who you are here, with 'traygrid user set NAME --sign-on'",
      sign_on, taken.front());
}

void require_sign_on_free(Database& database, const std::string& sign_on, const std::string& name) {
  for (const auto& [holder, taken] : database.all<std::pair<std::string, std::string>>(
           "SELECT name, sign_on FROM tokens WHERE sign_on IS NOT NULL AND name != ?", name)) {
    if (!look_alike(sign_on, taken)) continue;
    throw conflict(
        "the sign-on '{0}' belongs to the user '{1}': first remove that user, or give "
        "them --sign-on none",
        sign_on, holder)
        .in_field("sign_on");
  }
}

std::string add_sign_on(Database& database, const std::string& sign_on, const std::string& name, Role role) {
  for (const std::string& barred : barred_like(database, sign_on))
    database.run("DELETE FROM barred_sign_ons WHERE sign_on = ?", barred);
  std::string hash = sha256(random_token());
  add_token(database, hash, {.role = role, .name = name, .sign_on = sign_on});
  return hash;
}

void bar_sign_on_of(Database& database, TokenId token) {
  database.run(
      "INSERT INTO barred_sign_ons SELECT sign_on FROM tokens WHERE id = ? AND sign_on IS NOT NULL"
      "  ON CONFLICT DO NOTHING",
      token);
}

std::vector<std::string> end_sign_on(Database& database, const std::string& name) {
  const auto token =
      database.one<TokenId>("SELECT id FROM tokens WHERE name = ? AND sign_on IS NOT NULL", name);
  if (!token) return {};
  bar_sign_on_of(database, *token);
  return database.all<std::string>("DELETE FROM tokens WHERE id = ? RETURNING sha256", *token);
}

}  // namespace traygrid::store
