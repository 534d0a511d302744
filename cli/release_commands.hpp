// traygrid release: signing needs no master, and the rest needs an admin's login.
#pragma once

#include <optional>
#include <string>

namespace traygrid::cli {

struct ReleaseOptions {
  std::string key;
  std::optional<std::string> replaced_key;
  std::string path;
  std::optional<std::string> platform;
  std::string version;
  std::optional<int> canaries;
  std::optional<std::string> soak;
  bool new_trust = false;
};

struct Invocation;

namespace command {
int release_keygen(const Invocation& typed);
int release_sign(const Invocation& typed);
int release_publish(const Invocation& typed);
int release_status(const Invocation& typed);
int release_halt(const Invocation& typed);
int release_resume(const Invocation& typed);
}  // namespace command

}  // namespace traygrid::cli
