// What a worker remembers of releases: those that it keeps, and those that it has
// refused. Each change is one atomic write, so a kill at any moment leaves a state to start from.
#pragma once

#include "common/release/messages.hpp"
#include "worker/launcher/contract.hpp"

namespace traygrid::update {

class Memory {
 public:
  // The caller holds the data folder's lock.
  explicit Memory(const std::filesystem::path& data) : shelf_(data) {}

  const launcher::Shelf& shelf() const { return shelf_; }

  // Of releases newer than the one that runs.
  std::vector<release::Refusal> refusals() const;
  // Also takes it out of the launcher's order.
  void refuse(const release::Refusal& refusal);

  // Takes those out of the order that the installed version has caught up with.
  void yield_to(const std::string& installed_version);
  // `fallback` is empty for the installed agent.
  void put_first(const std::string& version, const std::string& fallback);
  void prove(const std::string& version);
  // Deletes the releases that are neither in the order nor among `wanted`.
  void tidy(const std::vector<std::string>& wanted);

 private:
  void save_order(const std::vector<std::string>& order);

  launcher::Shelf shelf_;
};

}  // namespace traygrid::update
