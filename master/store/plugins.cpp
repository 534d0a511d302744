#include "master/store/plugins.hpp"

#include "master/store/audit.hpp"
#include "master/store/blob_rows.hpp"
#include "master/store/releases.hpp"

namespace traygrid::store {
namespace {

bool is_built_in(Database& database, const std::string& name) {
  return database.has_rows("SELECT 1 FROM apps WHERE name = ?", name);
}

void check_plugin(Database& database, const plugin::Manifest& manifest) {
  const AppDescription& app = manifest.app;
  if (is_built_in(database, app.name))
    throw bad_input("'{}' is a built-in app: choose another name", app.name);
  const auto newer = database.one<int>(
      "SELECT version FROM plugins WHERE name = ?1 AND (version > ?2 OR (version = ?2 AND sha256 != ?3))",
      app.name, app.version, manifest.library.sha256);
  if (newer) {
    throw bad_input("version {} of {} is published, and this is another build: give it a version above {}",
                    *newer, app.name, *newer);
  }
  if (blob_size(database, manifest.library.sha256, std::nullopt) != manifest.library.size)
    throw bad_input("the plug-in's library has not been uploaded");
}

void forget(Database& database, const std::string& name) {
  database.run("INSERT INTO spent_blobs SELECT sha256 FROM plugins WHERE name = ? ON CONFLICT DO NOTHING",
               name);
  database.run("DELETE FROM plugins WHERE name = ?", name);
}

}  // namespace

AppDescription publish_plugin(Database& database, const plugin::Certificate& certificate,
                              const std::string& actor) {
  const plugin::Manifest manifest = plugin::verify(certificate);
  const AppDescription& app = manifest.app;
  check_plugin(database, manifest);
  publish(database, {{certificate.keyring}}, actor);
  if (database.has_rows("SELECT 1 FROM plugins WHERE manifest = ?", certificate.manifest)) return app;

  forget(database, app.name);
  database.run("INSERT INTO plugins VALUES (?, ?, ?, ?, ?, ?)", app.name, app.version, app,
               certificate.keyring.key, certificate.manifest, manifest.library.sha256);
  audit(database, {actor, "publish", "app " + app.name, fmt::format("version {}", app.version)});
  return app;
}

AppDescription withdraw_plugin(Database& database, const std::string& name, const std::string& actor) {
  auto app = database.one<AppDescription>("SELECT description FROM plugins WHERE name = ?", name);
  if (!app) throw not_found("there is no plug-in '{}'; 'traygrid apps' lists the apps", name);
  forget(database, name);
  audit(database, {actor, "withdraw", "app " + name, fmt::format("version {}", app->version)});
  return std::move(*app);
}

std::optional<plugin::Certificate> find_plugin(Database& database, const std::string& name) {
  Rows rows = database.query("SELECT key, manifest FROM plugins WHERE name = ?", name);
  if (!rows.next() || is_built_in(database, name)) return std::nullopt;
  plugin::Certificate certificate{load_keyring(database)};
  if (rows.take<std::string>() != certificate.keyring.key) {
    throw bad_input("the plug-in {} is signed by a former key of this grid: an admin must publish it again",
                    name)
        .in_field("app");
  }
  rows.into(certificate.manifest);
  return certificate;
}

}  // namespace traygrid::store
