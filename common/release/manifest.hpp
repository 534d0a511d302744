// What a release is, and why it can be trusted. Every worker ever installed reads these, so members may be
// added, but none may change.
#pragma once

#include <boost/describe/class.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace traygrid::release {

struct Entry {
  std::string name;  // Such as bin/traygrid-agent.
  std::uint64_t size = 0;
  std::string sha256;
  bool executable = false;
};
BOOST_DESCRIBE_STRUCT(Entry, (), (name, size, sha256, executable))

struct Manifest {
  std::string version;
  std::string platform;
  std::vector<Entry> files;
};
BOOST_DESCRIBE_STRUCT(Manifest, (), (version, platform, files))

struct SignedManifest {
  std::string text;  // The manifest's JSON, exactly as it was signed.
  std::string signature;
};
BOOST_DESCRIBE_STRUCT(SignedManifest, (), (text, signature))

// One key's word that another takes its place.
struct Handover {
  std::string from;
  std::string to;
  std::string signature;
};
BOOST_DESCRIBE_STRUCT(Handover, (), (from, to, signature))

struct Keyring {
  std::string key;                  // The public key that signs releases now; empty if there is none yet.
  std::vector<Handover> handovers;  // From all its forerunners, oldest first.
};
BOOST_DESCRIBE_STRUCT(Keyring, (), (key, handovers))

// A version is up to four numbers with dots between them. Both throw bad_input for anything else.
void check_version(std::string_view version);
bool is_newer(std::string_view version, std::string_view than);

SignedManifest sign(const Manifest& manifest, std::string_view private_key);
// Throws bad_input unless `key` signed it and it is well formed. Nothing is parsed before that is known.
Manifest verify(const SignedManifest& manifest, std::string_view key);

Handover hand_over(std::string_view old_private_key, const std::string& new_key);
// Throws `untrusted`, naming the broken link, unless signed handovers lead from `pinned` to the ring's key.
void check_succession(const std::string& pinned, const Keyring& ring);
bool leads_to(const std::string& pinned, const Keyring& ring);  // Whether that check passes.

}  // namespace traygrid::release
