// Results that the master has not acknowledged, each as ATTEMPT.json with its blobs in the folder ATTEMPT, so
// that it outlives the worker. Nothing here throws.
#pragma once

#include "worker/agent/core/ports.hpp"

namespace traygrid::agent {

class OutboxFolder final : public OutboxPort {
 public:
  explicit OutboxFolder(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::filesystem::path blob_folder(AttemptId attempt) const {
    return folder_ / std::to_string(attempt.value);
  }

  std::map<AttemptId, std::string> load() override;
  bool save(AttemptId attempt, const std::string& record) override;
  void remove(AttemptId attempt) override;

 private:
  std::filesystem::path record_file(AttemptId attempt) const { return blob_folder(attempt) += ".json"; }

  std::filesystem::path folder_;
  bool is_failing_ = false;
};

}  // namespace traygrid::agent
