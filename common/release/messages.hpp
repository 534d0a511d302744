// How releases are published, offered and followed.
#pragma once

#include <boost/describe/enum.hpp>

#include <chrono>
#include <optional>

#include "common/protocol/ids.hpp"
#include "common/release/manifest.hpp"

namespace traygrid::release {

// The update route stands apart from the worker protocol and its version, so that a worker of any age can
// still use it. Members may be added to the three messages below, but none may change.
inline constexpr const char* update_route = "/update";
inline std::string file_route(const std::string& sha256) { return "/update/files/" + sha256; }

struct Refusal {
  std::string version;
  std::string reason;
};
BOOST_DESCRIBE_STRUCT(Refusal, (), (version, reason))

struct UpdateRequest {
  std::string platform;
  std::string version;  // The one that runs. Empty to ask for the keyring alone.
  // Why it can take no release at all for now, through no fault of any release.
  std::string obstacle;
  std::vector<Refusal> refusals;  // Releases that it will not try again.
};
BOOST_DESCRIBE_STRUCT(UpdateRequest, (), (platform, version, obstacle, refusals))

struct UpdateOffer {
  Keyring keyring;
  std::string version;  // Empty if there is nothing new.
  SignedManifest manifest;
};
BOOST_DESCRIBE_STRUCT(UpdateOffer, (), (keyring, version, manifest))

// What `keygen` and `sign` leave on disk for `publish`.
struct Certificate {
  Keyring keyring;
  std::optional<SignedManifest> manifest;
};
BOOST_DESCRIBE_STRUCT(Certificate, (), (keyring, manifest))

struct Publication : Certificate {
  int canaries = 3;
  std::chrono::milliseconds soak = std::chrono::minutes(15);  // How long each canary must have run it.
  bool new_trust = false;                                     // Take the key though no handover leads to it.
};
BOOST_DESCRIBE_STRUCT(Publication, (Certificate), (canaries, soak, new_trust))

BOOST_DEFINE_ENUM_CLASS(Stage, canary, released, halted)

struct ReleaseStatus {
  std::string version;
  std::string platform;
  Stage stage = Stage::canary;
  std::string reason;  // Why it is halted.
  int canaries = 0;
  int passed = 0;  // Canaries.
  int running = 0;
  int refused = 0;
};
BOOST_DESCRIBE_STRUCT(ReleaseStatus, (),
                      (version, platform, stage, reason, canaries, passed, running, refused))

struct WorkerVersion {
  WorkerId id;
  std::string name;
  std::string platform;
  std::string version;
  std::string obstacle;
  std::vector<Refusal> refusals;  // Of releases newer than its own.
};
BOOST_DESCRIBE_STRUCT(WorkerVersion, (), (id, name, platform, version, obstacle, refusals))

struct Overview {
  std::string key;
  std::vector<ReleaseStatus> releases;  // Newest first.
  std::vector<WorkerVersion> workers;
};
BOOST_DESCRIBE_STRUCT(Overview, (), (key, releases, workers))

}  // namespace traygrid::release
