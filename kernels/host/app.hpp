// An app as the grid sees it, be it built in or a plug-in. The grid calls `plan`, has workers `compute` the
// packs that it returns, and calls `plan` again with their files, until a plan returns no packs. The kit
// lowers an app's rounds to this. Steps throw bad_input for what would fail anywhere.
#pragma once

#include <map>

#include "kernels/host/child_job.hpp"
#include "kernels/host/gpu_kernels.hpp"
#include "kernels/host/library.hpp"
#include "kernels/kit/feed.hpp"
#include "kernels/kit/pool.hpp"

namespace traygrid {

using tg::Pool;

struct PlanContext {
  const Params& params;  // Complete and of the described types.
  const Files& inputs;
  // The files of the last round's packs and those that the last plan kept.
  const Files& made;
  Outputs& outputs;
  int round = 1;      // The round to plan, from 1.
  std::string state;  // What the last plan returned.
  Pool pool;
  std::optional<tg::Feed> feed;       // Its pieces are among the inputs.
  std::optional<ChildResults> child;  // They are there if the last plan has started one.

  // Whether anything could end a wait.
  bool expects_news() const { return feed && !feed->is_closed; }
};

// The names in a plan are those of files in `PlanContext::made` or just written to `PlanContext::outputs`.
struct Plan {
  struct Pack {
    Params instructions;
    std::vector<std::string> files;  // What it needs beside the job's inputs.
    // What it reads of the job's inputs, which is all that its worker fetches. By default, everything.
    std::optional<std::vector<FileExtent>> reads;
    std::optional<Dealing> dealing;
  };
  struct Output {
    std::string name;
    std::vector<std::string> parts;  // Joined in this order, without being copied.
  };

  std::vector<Pack> packs;  // The next round; none if the job is finished, or waits.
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

  bool waits = false;              // It has no packs, and yet the job goes on once there is news.
  std::int64_t passed_pieces = 0;  // Later plan steps do without so many of the feed's first pieces.
  std::optional<ChildJob> child;   // It has no packs, and the job goes on once this one is done.
};

struct PackContext {
  const Params& params;
  const Params& instructions;
  const Files& inputs;
  const Files& made;  // The pack's `files`.
  Outputs& outputs;
  Device& device;
};

// One instance serves one job on one device, so it may keep what it has loaded from pack to pack. All its
// steps get the same inputs. It is destroyed before those and the device are.
class App {
 public:
  explicit App(const Library& library);

  // Reads headers, refuses bad input, and returns the name of every file that the job will read.
  std::vector<std::string> check(const Params& params, const Files& inputs);
  Plan plan(const PlanContext& context);
  void compute(const PackContext& context);

 private:
  void run(decltype(tg_plugin::plan) function, tg_step& step, const Params& params);

  Library library_;
  std::optional<GpuKernels> kernels_;
  std::unique_ptr<void, void (*)(void*)> object_;
};

// The number of the feed's piece that has this name, if it is such a name.
std::optional<std::int64_t> piece_named(std::string_view name);

// Says whether two runs of one pack, perhaps on different compute paths, made the file `name` alike within
// the app's tolerance. It runs none of a plug-in's code.
bool files_agree(const Library& library, const std::string& name, const Source& one, const Source& other);

}  // namespace traygrid
