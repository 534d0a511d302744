#pragma once

#include <string>

#include "common/base/error.hpp"

namespace traygrid {

// The master has no sound copy of a blob: it is damaged, or gone. The master knows that by now, and has
// begun to compute it again if it is a result.
class BlobLost : public Error {
 public:
  BlobLost(const Error& error, std::string sha256) : Error(error), sha256_(std::move(sha256)) {}

  const std::string& sha256() const { return sha256_; }

 private:
  std::string sha256_;
};

}  // namespace traygrid
