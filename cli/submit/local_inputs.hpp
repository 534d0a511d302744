// Sees to it that a local run computes on one version of each input. Small ones are copied, so that the user
// may go on editing a script. Large ones are read where they are, and a change fails the run.
#pragma once

#include <filesystem>
#include <stop_token>

#include "common/protocol/submission.hpp"

namespace traygrid::cli {

class LocalInputs {
 public:
  // Hashes the job's inputs, and points it at the copies, which go to `folder`.
  LocalInputs(Submission& job, const std::filesystem::path& folder, const std::stop_token& stop);

  // Both throw bad_input for an input that has changed. The first is quick: it looks at the stamps of a few,
  // and next time at the next. The second also reads those whose stamps prove nothing.
  void check_some();
  void check_all() const;

 private:
  struct Watched {
    File file;
    std::string stamp;
    bool stamp_suffices = false;
  };

  static void check_stamp(const Watched& watched);

  std::vector<Watched> watched_;
  std::size_t next_ = 0;
  std::optional<int> cpus_;
};

}  // namespace traygrid::cli
