#include "common/release/manifest.hpp"

#include <array>
#include <charconv>

#include "common/base/error.hpp"
#include "common/crypto/ed25519.hpp"
#include "common/protocol/file.hpp"
#include "common/protocol/json.hpp"
#include "common/protocol/submission.hpp"

namespace traygrid::release {
namespace {

constexpr std::size_t max_files = 2000;
constexpr std::size_t max_version_bytes = 43;

// The first line keeps a signature of one kind from passing for the other.
std::string manifest_message(const std::string& text) { return "traygrid manifest\n" + text; }
std::string handover_message(const std::string& key) { return "traygrid key\n" + key; }

std::array<std::uint32_t, 4> numbers_of(std::string_view version) {
  std::array<std::uint32_t, 4> numbers{};
  const char* next = version.data();
  const char* const end = next + version.size();
  for (std::uint32_t& number : numbers) {
    const auto [stop, error] = std::from_chars(next, end, number);
    if (error != std::errc() || version.size() > max_version_bytes) break;
    if (stop == end) return numbers;
    if (*stop != '.') break;
    next = stop + 1;
  }
  throw bad_input("'{}' is not a version: write up to four numbers, such as 1.4.2",
                  version.substr(0, max_version_bytes));
}

void check_manifest(const Manifest& manifest) {
  check_version(manifest.version);
  check_label("a release's platform", manifest.platform);
  if (manifest.files.size() > max_files) throw bad_input("a release holds {} files at most", max_files);
  std::vector<File> files;
  for (const Entry& entry : manifest.files) {
    if (entry.sha256.empty() || entry.name.ends_with('/')) throw bad_input("'{}' is not a file", entry.name);
    if (entry.size > max_blob_bytes)
      throw bad_input("{} is larger than {} MiB, the limit for one file", entry.name, max_blob_bytes >> 20);
    files.push_back({.name = entry.name, .parts = {{entry.sha256, entry.size}}});
  }
  check_files(files);
}

}  // namespace

void check_version(std::string_view version) { numbers_of(version); }

bool is_newer(std::string_view version, std::string_view than) {
  return numbers_of(version) > numbers_of(than);
}

SignedManifest sign(const Manifest& manifest, std::string_view private_key) {
  check_manifest(manifest);
  const std::string text = to_json(manifest);
  return {text, ed25519::sign(private_key, manifest_message(text))};
}

Manifest verify(const SignedManifest& manifest, std::string_view key) {
  if (manifest.signature.empty()) throw bad_input("the release is not signed");
  if (!ed25519::verify(key, manifest_message(manifest.text), manifest.signature))
    throw bad_input("the release's signature is not that of the key {}, or its manifest was changed", key);
  auto opened = from_json<Manifest>(manifest.text);
  check_manifest(opened);
  return opened;
}

Handover hand_over(std::string_view old_private_key, const std::string& new_key) {
  return {ed25519::public_key_of(old_private_key), new_key,
          ed25519::sign(old_private_key, handover_message(new_key))};
}

void check_succession(const std::string& pinned, const Keyring& ring) {
  std::string trusted = pinned;
  for (const Handover& handover : ring.handovers) {
    if (trusted == ring.key || handover.from != trusted) continue;
    if (!ed25519::verify(trusted, handover_message(handover.to), handover.signature)) {
      throw untrusted("the handover from the key {} to {} has a false signature", trusted, handover.to);
    }
    trusted = handover.to;
  }
  if (trusted != ring.key) {
    throw untrusted("no signed handover leads from the trusted key {} to {}", trusted, ring.key);
  }
}

bool leads_to(const std::string& pinned, const Keyring& ring) {
  try {
    check_succession(pinned, ring);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace traygrid::release
