// What a published plug-in is, and why it can be trusted. It is signed with the key that signs releases.
// Masters keep these, so members may be added, but none may change.
#pragma once

#include "common/base/plugin_traits.hpp"
#include "common/protocol/base_types.hpp"
#include "common/protocol/file.hpp"
#include "common/release/manifest.hpp"

namespace traygrid::plugin {

BOOST_DESCRIBE_STRUCT(Traits, (), (app, backends, tolerance, timeout))

struct Manifest : Traits {
  std::string platform;
  Part library;
};
BOOST_DESCRIBE_STRUCT(Manifest, (Traits), (platform, library))

struct Certificate {
  release::Keyring keyring;
  release::SignedManifest manifest;
};
BOOST_DESCRIBE_STRUCT(Certificate, (), (keyring, manifest))

// Each throws bad_input for whatever help, a form or a worker could not make use of.
void check_name(std::string_view name);
void check_traits(const Traits& traits);
// This holds for new plug-ins. An option that jobs gain later gives way to that of one which is published
// already.
void check_against_job_options(const AppDescription& app);

release::SignedManifest sign(const Manifest& manifest, std::string_view private_key);
// Throws bad_input unless the ring's key signed it and it is well formed. Nothing is parsed before that is
// known.
Manifest verify(const Certificate& certificate);

}  // namespace traygrid::plugin
