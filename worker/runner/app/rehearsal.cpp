#include "worker/runner/app/rehearsal.hpp"

#include <algorithm>
#include <list>
#include <ranges>
#include <thread>

#include "common/base/error.hpp"
#include "kernels/host/local_files.hpp"
#include "kernels/host/local_job.hpp"
#include "worker/runner/core/grid_files.hpp"

namespace traygrid::runner {
namespace {

namespace fs = std::filesystem;
using plugin::Finding;

// Work is split on any machine, however little there is.
const Pool pretended_pool{
    .workers = 2, .cpus = 8, .gpus = 2, .link_bytes_per_second = 1e18, .pack_seconds = 1e-12};
constexpr int least_threads = 2;

// A path that is skipped, has failed or has differed has no instance.
struct Path {
  plugin::PathReport report;
  std::unique_ptr<Device> device;
  std::unique_ptr<App> instance;

  void retire(Finding finding, std::string note) {
    report.finding = finding;
    report.note = std::move(note);
    instance.reset();
  }
};

Shelf shelve(const std::vector<File>& inputs) {
  Shelf shelf;
  for (const File& input : inputs)
    shelf.add(input.name, [path = input.path] { return open_local_file(path); });
  return shelf;
}

class RehearsedJob {
 public:
  RehearsedJob(const Library& library, const plugin::Rehearsal& job, fs::path folder,
               const Announce& announce)
      : library_(library),
        folder_(std::move(folder)),
        announce_(announce),
        inputs_(shelve(job.inputs)),
        job_(library, job.params, inputs_, inputs_.names(), pretended_pool, folder_) {
    for (const Backend backend : {Backend::serial, Backend::openmp, Backend::opencl, Backend::cuda})
      open_paths(backend);
    if (!paths_.front().instance) throw unavailable("{}", paths_.front().report.note);
    paths_.front().report.finding = Finding::reference;
  }

  void play(plugin::TrialReport& report) {
    while (plan_round()) {
      job_.compute_round(std::bind_front(&RehearsedJob::compute_everywhere, this));
      report.packs += static_cast<int>(job_.plan().packs.size());
    }
    Shelf outputs(folder_ / plugin::outputs_folder);
    for (const auto& [name, parts] : job_.outputs) {
      outputs.append(name, {});
      for (const Shelf::Opener& open : parts) append_all(*open(), name, outputs);
    }
    report.figures = job_.figures;
    report.warnings = job_.warnings;
    for (const Path& path : paths_) report.paths.push_back(path.report);
  }

 private:
  void open_paths(Backend backend) {
    if (std::ranges::count(library_.traits.backends, backend) == 0) {
      paths_.push_back({{backend, "", Finding::skipped, "the plug-in was built without kernels for it"}});
      return;
    }
    const int threads = std::max(static_cast<int>(std::thread::hardware_concurrency()), least_threads);
    for (const ComputePath& found : survey(backend, threads)) {
      Path& path = paths_.emplace_back(Path{{backend, found.device}});
      if (!found.usable()) {
        path.retire(Finding::skipped, found.problem);
        continue;
      }
      path.device = open_device(backend, found.ordinal, threads);
      path.instance = std::make_unique<App>(library_);
    }
  }

  bool plan_round() {
    announce_(fmt::format("planning round {}", job_.round() + 1));
    return job_.plan_round();
  }

  Shelf compute_everywhere(const Plan::Pack& pack, const std::string& title) {
    Shelf expected = compute(paths_.front(), pack, title);
    for (Path& path : paths_ | std::views::drop(1)) {
      if (!path.instance) continue;
      try {
        if (const auto file = first_difference(expected, compute(path, pack, title)))
          path.retire(Finding::differs, fmt::format("{}: the file {} is not as on serial", title, *file));
      } catch (const Error& error) {
        path.retire(Finding::failed, fmt::format("{}: {}", title, error.what()));
      }
    }
    return expected;
  }

  Shelf compute(const Path& path, const Plan::Pack& pack, const std::string& title) {
    announce_(fmt::format("computing {} on {}", title, to_string(path.report.backend)));
    return job_.compute(*path.instance, *path.device, pack);
  }

  std::optional<std::string> first_difference(const Shelf& one, const Shelf& other) const {
    for (const std::string& name : other.names()) {
      if (!one.is_file(name)) return name;
    }
    for (const std::string& name : one.names()) {
      if (!other.is_file(name) || !files_agree(library_, name, *one.open(name), *other.open(name)))
        return name;
    }
    return std::nullopt;
  }

  const Library& library_;
  fs::path folder_;
  const Announce& announce_;
  Shelf inputs_;
  LocalJob job_;
  std::list<Path> paths_;  // `serial` is the first.
};

}  // namespace

void rehearse(const Library& library, const plugin::Rehearsal& job, const fs::path& folder,
              const Announce& announce, plugin::TrialReport& report) {
  RehearsedJob(library, job, folder, announce).play(report);
}

}  // namespace traygrid::runner
