// An app is the science of a job. The grid calls `plan`, has workers `compute` the packs that it returns, and
// calls `plan` again with their files, until a plan returns no packs. Any step may be run twice or be killed,
// so steps keep what matters in `Plan::state` and in files. Steps throw bad_input for what would fail
// anywhere.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/app_description.hpp"
#include "kernels/files.hpp"

namespace traygrid {

class Device;

// The workers that are connected now. All zero if there are none.
struct Pool {
  int workers = 0;
  int cpus = 0;
  int gpus = 0;
};

struct PlanContext {
  const Params& params;  // Complete and of the described types.
  const Files& inputs;
  // The files of the last round's packs and those that the last plan kept. Apps choose the names, and keep
  // those of one round distinct.
  const Files& made;
  Outputs& outputs;
  int round = 1;      // The round to plan, from 1.
  std::string state;  // What the last plan returned.
  Pool pool;
};

// The names in a plan are those of files in `PlanContext::made` or just written to `PlanContext::outputs`.
struct Plan {
  struct Extent {
    std::string input;
    std::uint64_t offset = 0;
    std::uint64_t size = UINT64_MAX;  // May pass the file's end.
  };
  struct Pack {
    Params instructions;
    std::vector<std::string> files;  // What it needs beside the job's inputs.
    // What it reads of the job's inputs, which is all that its worker fetches. By default, everything.
    std::optional<std::vector<Extent>> reads;
    // Packs of one shard read the same data, round after round, so they prefer the worker that last had one.
    std::optional<int> shard;
  };
  struct Output {
    std::string name;
    std::vector<std::string> parts;  // Joined in this order, without being copied.
  };

  std::vector<Pack> packs;  // The next round; none if the job is finished.
  std::uint64_t pack_memory_bytes = 0;
  std::vector<std::string> keep;  // Files that the next plan step needs.
  std::string state;              // UTF-8 text.
  // What `fetch` brings, beside the job.json that the grid adds. Those of every round add up, and can be
  // fetched while the job runs; a later one replaces an earlier one of its name.
  std::vector<Output> outputs;
  // Shown with the job, and written to job.json. A figure stands until a later plan gives it again.
  std::map<std::string, double> figures;
  std::vector<std::string> warnings;  // What the user should know before trusting the result. They add up.

  // The least that the outputs which are yet to be made will take, if that is known. The grid refuses a plan
  // for which it has no room, before any pack runs.
  std::uint64_t output_bytes = 0;
};

struct PackContext {
  const Params& params;
  const Params& instructions;
  const Files& inputs;
  const Files& made;  // The pack's `files`.
  Outputs& outputs;
  Device& device;
};

// One instance serves one job on one device, so it may keep what it has loaded from pack to pack. It is
// destroyed before the device and the job's inputs are.
class App {
 public:
  virtual ~App() = default;
  virtual AppDescription describe() const = 0;
  // Reads headers, refuses bad input, and returns the name of every file that the job will read.
  virtual std::vector<std::string> check(const Params& params, const Files& inputs) const = 0;
  virtual Plan plan(const PlanContext& context) = 0;
  virtual void compute(const PackContext& context) = 0;
  // Whether two runs of one pack, perhaps on different compute paths, made the file `name` alike within the
  // app's tolerance. The files may be large, so it streams them.
  virtual bool agree(const std::string& name, const Source& one, const Source& other) const = 0;
};

std::vector<AppDescription> describe_apps();

// Throws bad_input if there is no such app.
std::unique_ptr<App> make_app(std::string_view name);

}  // namespace traygrid
