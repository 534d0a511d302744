#include "common/release/installation.hpp"
#include "master/http/gzip.hpp"
#include "master/http/routes.hpp"
#include "master/installer.hpp"
#include "master/store/plugins.hpp"
#include "master/store/releases.hpp"
#include "master/store/rollout.hpp"

namespace traygrid::http {

Response get_releases(Grid& grid, const Request& /*request*/) {
  return json_response(grid.readers.ask(store::survey_releases));
}

Response post_publication(Grid& grid, const Request& request) {
  const auto publication = from_json<release::Publication>(request.body, json::Unknown::refuse);
  grid.coordinator.write(store::publish, publication, request.caller.name);
  grid.on_publication();
  return get_releases(grid, request);
}

Response post_halt_release(Grid& grid, const Request& request) {
  grid.coordinator.write(store::halt_release, request.parameters.at("version"), request.caller.name);
  return get_releases(grid, request);
}

Response post_resume_release(Grid& grid, const Request& request) {
  grid.coordinator.write(store::resume_release, request.parameters.at("version"), request.caller.name);
  return get_releases(grid, request);
}

Response post_plugin(Grid& grid, const Request& request) {
  const auto certificate = from_json<plugin::Certificate>(request.body, json::Unknown::refuse);
  const AppDescription app = grid.coordinator.write(store::publish_plugin, certificate, request.caller.name);
  grid.on_publication();
  return json_response(app);
}

Response delete_plugin(Grid& grid, const Request& request) {
  return json_response(
      grid.coordinator.write(store::withdraw_plugin, request.parameters.at("name"), request.caller.name));
}

Response post_update(Grid& grid, const Request& request) {
  const auto asked = from_json<release::UpdateRequest>(request.body);
  if (!asked.version.empty()) {
    release::check_version(asked.version);
    check_label("a worker's platform", asked.platform);
  }
  return json_response(grid.coordinator.write(store::offer_update, *request.caller.worker, asked));
}

Response get_update_file(Grid& grid, const Request& request) {
  const std::string name = request.parameters.at("sha256");
  const auto size = grid.readers.ask(store::release_file_size, name);
  if (!size) throw not_found("no release has a file {}", name);
  // A worker fetches it in many ranges, and holds it against the signed hash.
  return gzipped(download(grid, request, {name, {{name, *size}}}, "application/octet-stream",
                          PartsReader::Checker::receiver),
                 request);
}

Response get_installer(Grid& grid, const Request& request) {
  const std::string platform = request.parameter("platform").value_or(release::own_platform());
  if (platform == installer::windows_platform)
    return send_program(installer::windows_setup(grid.blobs.folder().parent_path()));
  const auto newest =
      grid.readers.ask(store::newest_release, platform, request.parameter("key").value_or(""));
  return {.content_type = "text/plain", .body = installer::script(platform, newest)};
}

Response get_installer_file(Grid& /*grid*/, const Request& request) {
  return gzipped(send_program(installer::own_file(request.parameters.at("sha256"))), request);
}

}  // namespace traygrid::http
