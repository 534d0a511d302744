// The archive that --software names. A folder is packed into one, which lasts as long as this does.
#pragma once

#include <filesystem>

#include "common/protocol/submission.hpp"

namespace traygrid::cli {

class SoftwareArchive {
 public:
  // Adds it to the job's inputs. Throws bad_input for what is neither an archive nor a folder with a bin/.
  SoftwareArchive(const std::optional<std::string>& typed, Submission& job);
  SoftwareArchive(const SoftwareArchive&) = delete;

 private:
  struct Packed {
    ~Packed();
    std::filesystem::path path;
  };

  Packed packed_;
};

}  // namespace traygrid::cli
