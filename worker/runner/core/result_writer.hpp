// Turns what a pack writes into parts: blobs in the result's folder or, for a few bytes, inline data.
//
// On a full disk it waits for as long as it has lived, which is what it would cost to run the pack again.
#pragma once

#include <chrono>
#include <functional>
#include <map>

#include "common/crypto/sha256.hpp"
#include "common/os/disk.hpp"
#include "common/protocol/file.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid::runner {

// The files that one step makes.
class StepFiles : public Outputs {
 public:
  virtual std::vector<File> finish_all() = 0;
};

class ResultWriter final : public StepFiles {
 public:
  explicit ResultWriter(std::filesystem::path folder) : folder_(std::move(folder)) {}

  void append(const std::string& name, std::span<const std::byte> bytes) override;
  // Ends the file, which is empty if nothing was appended.
  File finish(const std::string& name);
  std::vector<File> finish_all() override;
  // The parts of a stream that is all in memory.
  std::vector<Part> store(std::string_view bytes);

  // Takes in a blob that lies in a file already, and stays there too.
  void link(const std::filesystem::path& file, const Part& blob) const;

  // Calls `write` until it fits on the disk.
  void patiently(const std::function<void()>& write) const;

 private:
  // A file's finished parts, and its last one, which is held in memory for as long as it may stay inline.
  struct Open {
    std::vector<Part> parts;
    std::uint64_t size = 0;
    std::string held;
    std::optional<DiskFile> draft;
    Sha256 hash;
  };

  void add(Open& file, std::string_view bytes);
  void spill(Open& file);
  void end_part(Open& file);

  std::filesystem::path folder_;
  std::chrono::steady_clock::time_point born_ = std::chrono::steady_clock::now();
  std::map<std::string, Open> open_;
  std::size_t inline_bytes_ = 0;
  int drafts_ = 0;
};

}  // namespace traygrid::runner
