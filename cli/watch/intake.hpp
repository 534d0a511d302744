// Gives the complete files of a folder their jobs.
#pragma once

#include "cli/commands.hpp"
#include "cli/watch/history.hpp"
#include "cli/watch/setbacks.hpp"
#include "cli/watch/step.hpp"

namespace traygrid::cli::watching {

class Intake {
 public:
  Intake(Session& session, const Invocation& typed, const std::vector<Step>& steps, Folder& folder,
         History& history)
      : session_(session), typed_(typed), steps_(steps), folder_(folder), history_(history) {}

  // Leaves alone what lay in the folder when this was first asked of the watch.
  void skip_existing_files();

  // Goes once through the folder as it was last seen. True while a file only needs more time.
  bool take_files();
  void start_over() { verdicts_.clear(); }
  bool has_refused() const { return !refusals_.empty(); }

 private:
  // What this watcher has made of one version of a file.
  struct Verdict {
    std::string stamp;
    bool is_final = false;
    std::string reason;  // Why it waits, as last said.
    Clock::time_point next_look;
  };

  bool attend(const std::string& name, Verdict& verdict);
  std::optional<Wait> take(const Arrival& arrival);
  std::optional<Wait> take_changed(const Arrival& arrival);
  std::optional<Wait> add_missing_steps(const Arrival& arrival);
  std::optional<Wait> submit(const Arrival& arrival, WatchedFile file, const std::vector<JobId>& earlier);
  const Chain* chain_under_former_name(const Sighting& sighting) const;
  std::string contents_of(const Arrival& arrival) const;
  void finish_chains_of_gone_files();

  Session& session_;
  const Invocation& typed_;
  const std::vector<Step>& steps_;
  Folder& folder_;
  History& history_;
  std::set<std::string> skipped_;
  std::map<std::string, Verdict> verdicts_;
  Setbacks<std::string> refusals_;
};

}  // namespace traygrid::cli::watching
