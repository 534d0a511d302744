#include "common/crypto/base64.hpp"

#include <openssl/evp.h>

#include <algorithm>

#include "common/base/error.hpp"

namespace traygrid {

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
  return text;
}

std::string from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int size =
      EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                      reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  const int padding = text.ends_with("==") ? 2 : static_cast<int>(text.ends_with('='));
  bytes.resize(std::max(size - padding, 0));  // OpenSSL decodes the padding as zeros.
  // It also lets spaces pass at either end, and padding in the middle, and then miscounts.
  if (to_base64(bytes) != text)
    throw bad_input("inline data is not valid base64: pad it, and put it on one line");
  return bytes;
}

}  // namespace traygrid
