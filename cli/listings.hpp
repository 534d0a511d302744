// The commands that only look.
#pragma once

#include "cli/selection.hpp"
#include "cli/terminal/output.hpp"
#include "common/protocol/admin.hpp"

namespace traygrid::cli {

enum class Format { table, json };

struct WorkerView {
  std::optional<std::string> tag;
  bool only_problems = false;
  bool with_paths = false;
};

void print_json(const JobStatus& job);
// They make a list, unless the selection is just one number.
void print_json(const std::vector<JobStatus>& jobs, const JobSelection& selection);
std::vector<Cells> status_rows(const JobStatus& job);

void list_jobs(Session& session, const JobSelection& selection, Format format);
void list_packs(Session& session, JobId job, const std::optional<std::string>& state, Format format);
void list_workers(Session& session, const WorkerView& view, Format format);
void list_worker_log(Session& session, const std::string& target, Format format);
void list_tokens(Session& session, Format format);
void list_audit(Session& session, Format format);
void print_storage(const Storage& storage, Format format);
void list_apps(const std::vector<AppDescription>& apps, Format format);

}  // namespace traygrid::cli
