// The key under which a worker takes releases and plug-ins. It comes with the invite or from the owner, and
// moves only along handovers that it has signed. The master's word alone never sets it.
#pragma once

#include <filesystem>
#include <string>

#include "common/release/manifest.hpp"

namespace traygrid::update {

class TrustedKey {
 public:
  explicit TrustedKey(const std::filesystem::path& data) : file_(data / "trusted-key") {}

  std::string read() const;  // Empty if there is none.
  // Throws bad_input unless `key` is a public key.
  void accept(const std::string& key) const;
  // Throws `untrusted` unless the ring's key, if it has one, is the trusted one or its successor.
  void follow(const release::Keyring& keyring) const;
  void forget() const { std::filesystem::remove(file_); }

 private:
  std::filesystem::path file_;
};

}  // namespace traygrid::update
