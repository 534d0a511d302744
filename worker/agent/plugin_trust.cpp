#include "worker/agent/plugin_trust.hpp"

#include "common/base/error.hpp"
#include "common/plugin/job.hpp"
#include "common/release/installation.hpp"
#include "worker/update/trusted_key.hpp"

namespace traygrid::agent {

// The cache holds each blob to its name, so the name is all that needs comparing.
void require_trusted_plugin(const JobBrief& job, const std::filesystem::path& data) {
  const plugin::Certificate certificate = plugin::certificate_of(job);
  const plugin::Manifest manifest = plugin::verify(certificate);
  update::TrustedKey(data).follow(certificate.keyring);

  const File& library = plugin::library_of(job);
  if (!library.path.empty() || library.parts.size() != 1 ||
      library.parts.front().sha256 != manifest.library.sha256 ||
      library.parts.front().size != manifest.library.size)
    throw bad_input("its library is not the one that was signed");
  if (manifest.app.name != job.app || manifest.app.version != job.app_version)
    throw bad_input("it is signed as version {} of {}", manifest.app.version, manifest.app.name);
  if (manifest.platform != release::own_platform())
    throw bad_input("it is for {}, and this machine is {}", manifest.platform, release::own_platform());
}

}  // namespace traygrid::agent
