// The key that signs releases and plug-ins.
#pragma once

#include "common/release/manifest.hpp"

namespace traygrid::cli {

struct SigningKey {
  std::string secret;
  release::Keyring keyring;
};

// From what `traygrid release keygen` wrote. Throws bad_input.
SigningKey read_key(const std::string& file);

}  // namespace traygrid::cli
