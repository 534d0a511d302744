// A folder on a writable share, or a private grid's, to which an app's job writes instead of to the master.
//
// What its steps make lies in a hidden folder there, and each plan step joins the outputs from that. Files
// and folders get the permissions of the output folder, so that workers under any account can go on with
// them.
#pragma once

#include "worker/runner/core/messages.hpp"
#include "worker/runner/core/result_writer.hpp"

namespace traygrid::runner {

class OutputFolder {
 public:
  explicit OutputFolder(const Setup& setup);

  std::unique_ptr<StepFiles> files_for(AttemptId attempt) const;
  // The output appears under its name only when it is whole, and on disk. A file that has the name already
  // moves to replaced-N, unless it is the job's own.
  File publish(const std::string& name, const std::vector<File>& parts, AttemptId attempt) const;

  // Removes what earlier steps made, but for `needed`.
  void sweep(const std::vector<File>& needed, AttemptId before) const;
  // The last plan step removes all that it was made from. So that it can run twice, it leaves its plan.
  void conclude(const PlanOutput& plan) const;
  std::optional<PlanOutput> conclusion() const;

 private:
  bool uses_drafts() const;
  // Returns a new file in the hidden folder, whose name begins with `prefix`.
  std::filesystem::path join(const std::vector<File>& parts, const std::string& prefix) const;
  void make_way(const std::string& name, const std::filesystem::path& draft) const;
  void move_into_place(const std::filesystem::path& draft, const std::filesystem::path& path) const;

  const Setup& setup_;
  std::filesystem::path folder_;
  std::filesystem::path work_;
  bool private_;
};

}  // namespace traygrid::runner
