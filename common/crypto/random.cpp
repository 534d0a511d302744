#include "common/crypto/random.hpp"

#include <fmt/format.h>
#include <openssl/rand.h>

#include <array>

#include "common/base/error.hpp"

namespace traygrid {

std::string random_token() {
  std::array<unsigned char, 24> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1) throw unavailable("the system gives no random numbers");
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace traygrid
