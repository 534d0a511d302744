// Holds the master's state against what must be true of it, whatever has happened.
#pragma once

#include <set>

#include "tests/master/simulation/master.hpp"

namespace traygrid::simulation {

bool are_right_outputs(const JobBrief& app, const std::vector<File>& outputs);

class Auditor {
 public:
  explicit Auditor(Master& master) : master_(master) {}

  void note_job(JobId id, const Submission& job) { jobs_[id] = job; }
  const Submission& job(JobId id) const { return jobs_.at(id); }
  void note_accepted(const PackId& pack, const Result& result);
  // What has been harmed may be computed again, so a second result may be accepted for it.
  void note_harmed_blob(const std::string& name);
  void note_harmed_record(JobId job, const std::string& text);
  void note_deletion(JobId job) { excused_jobs_.insert(job); }
  void note_backup() { backed_up_ = accepted_; }
  void note_restore();

  // After each step: the book is consistent, the store agrees with it, and no accepted result is lost.
  void check_safety();
  // Once all is calm: nothing is left open, and each job that is done has the right bytes.
  void check_outcome();

 private:
  bool is_excused(const PackId& pack, const std::string& products) const;
  bool is_sound(const std::vector<Part>& blobs) const;
  std::int64_t count(const char* sql) { return master_.database().one<std::int64_t>(sql).value(); }
  bool may_be_lost(const std::string& job_input) const;
  Products right_products(JobId id, std::int64_t index) const;
  void check_command(const JobBrief& job);
  void check_app(const JobBrief& job);
  void check_fed_app(JobId job);
  void check_wait(JobId job);

  Master& master_;
  std::map<JobId, Submission> jobs_;
  std::map<PackId, std::string> accepted_;  // The products of each, as JSON.
  std::map<PackId, std::string> backed_up_;
  std::set<std::string> harmed_;  // Blobs' names, and records' texts.
  std::set<JobId> excused_jobs_;
  std::pair<std::int64_t, std::size_t> checked_;
};

}  // namespace traygrid::simulation
