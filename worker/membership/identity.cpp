#include "worker/membership/identity.hpp"

#include <algorithm>

#include "common/crypto/random.hpp"
#include "common/net/master_client.hpp"
#include "common/os/disk.hpp"
#include "common/protocol/work.hpp"
#include "worker/membership/patience.hpp"

namespace traygrid {
namespace {

std::string text_of(const Identity& identity) { return to_json(identity, json::Layout::indented) + '\n'; }

}  // namespace

std::optional<Identity> load_identity(const std::filesystem::path& data) {
  const auto file = data / "worker.json";
  if (!std::filesystem::exists(file)) return std::nullopt;
  Identity identity;
  try {
    identity = from_json<Identity>(read_file(file));
  } catch (const Error& error) {
    throw bad_input("{}: {}; delete it and --join again", file.string(), error.what());
  }
  if (identity.format > Identity().format) {
    throw bad_input("{} has format {}, from a newer Traygrid: upgrade the worker", data.string(),
                    identity.format);
  }
  return identity;
}

void save_identity(const std::filesystem::path& data, const Identity& identity) {
  save_private_file(data / "worker.json", text_of(identity));
}

bool is_saved(const std::filesystem::path& data, const Identity& identity) {
  try {
    return read_file(data / "worker.json") == text_of(identity);
  } catch (const Error&) {
    return false;
  }
}

void forget_identity(const std::filesystem::path& data) { std::filesystem::remove(data / "worker.json"); }

Identity join_grid(const Access& invite, const std::optional<Identity>& known, const std::stop_token& stop) {
  const bool same_master = known && known->access.pin == invite.pin;
  Access access = invite;
  if (same_master) {
    std::ranges::copy_if(known->access.urls, std::back_inserter(access.urls),
                         [&](const std::string& url) { return std::ranges::count(invite.urls, url) == 0; });
  }
  const JoinRequest request{same_master ? known->access.token : random_token()};

  MasterClient client(access);
  Welcome welcome;
  try {
    keep_trying(
        "join", stop, [&] { welcome = ask_master<Welcome>(client, "/worker/join", request, stop); },
        same_master);
  } catch (const Error& error) {
    if (!same_master || error.kind() == Error::Kind::forbidden || stop.stop_requested()) throw;
    // The shared invite may have been withdrawn, while our own credential stands.
    welcome = {known->worker, access.urls};
  }
  client.learn_urls(welcome.urls);
  Identity identity{.worker = welcome.worker, .access = client.access()};
  identity.access.token = request.credential;
  identity.access.key.clear();  // The key that counts is kept apart, where the owner can change it.
  return identity;
}

}  // namespace traygrid
