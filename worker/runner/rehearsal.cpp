#include "worker/runner/rehearsal.hpp"

#include <algorithm>
#include <list>
#include <ranges>
#include <thread>

#include "common/base/error.hpp"
#include "kernels/plugin/instance.hpp"
#include "worker/runner/grid_files.hpp"
#include "worker/runner/plugin_app.hpp"
#include "worker/runner/shelf.hpp"

namespace traygrid::runner {
namespace {

namespace fs = std::filesystem;
using plugin::Finding;

// Neither is one, so that work is split on any machine.
constexpr Pool pretended_pool{.workers = 2, .cpus = 8, .gpus = 1};
constexpr int least_threads = 2;

// A path that is skipped, has failed or has differed has no instance.
struct Path {
  plugin::PathReport report;
  std::unique_ptr<Device> device;
  std::unique_ptr<plugin::Instance> instance;

  void retire(Finding finding, std::string note) {
    report.finding = finding;
    report.note = std::move(note);
    instance.reset();
  }
};

class RehearsedJob {
 public:
  RehearsedJob(const plugin::Library& library, const plugin::Rehearsal& job, fs::path folder,
               const Announce& announce)
      : library_(library), params_(job.params), folder_(std::move(folder)), announce_(announce) {
    for (const File& input : job.inputs) inputs_.add(input.name, input.path);
    for (const Backend backend : {Backend::serial, Backend::openmp, Backend::opencl, Backend::cuda})
      open_paths(backend);
    if (!paths_.front().instance) throw unavailable("{}", paths_.front().report.note);
    paths_.front().report.finding = Finding::reference;
  }

  void play(plugin::TrialReport& report) {
    for (int round = 1;; ++round) {
      const Plan plan = plan_round(round);
      for (const auto& [name, figure] : plan.figures) report.figures[name] = figure;
      std::ranges::copy(plan.warnings, std::back_inserter(report.warnings));
      if (plan.packs.empty()) break;
      compute_round(round, plan);
      report.packs += static_cast<int>(plan.packs.size());
    }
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
      path.instance = std::make_unique<plugin::Instance>(library_);
    }
  }

  Shelf new_shelf() { return Shelf(folder_ / std::to_string(++shelves_)); }

  // By a new object each time, as when the grid gives the step to another worker.
  Plan plan_round(int round) {
    announce_(fmt::format("planning round {}", round));
    Shelf written = new_shelf();
    Plan plan =
        plugin::Instance(library_).plan({params_, inputs_, made_, written, round, state_, pretended_pool});
    state_ = plan.state;
    for (const auto& [name, path] : written.paths()) made_.add(name, path);
    for (const Plan::Output& output : plan.outputs) save(output);
    return plan;
  }

  void save(const Plan::Output& output) {
    Shelf whole = new_shelf();
    whole.append(output.name, {});
    for (const std::string& part : output.parts) append_all(*made_.open(part), output.name, whole);
    const fs::path file = folder_ / plugin::outputs_folder / output.name;
    fs::create_directories(file.parent_path());
    fs::rename(whole.paths().at(output.name), file);
  }

  void compute_round(int round, const Plan& plan) {
    Shelf next = made_.only(plan.keep);
    for (std::size_t index = 0; index < plan.packs.size(); ++index) {
      const Shelf files =
          compute_everywhere(plan.packs[index], fmt::format("pack {} of round {}", index + 1, round));
      for (const auto& [name, path] : files.paths()) {
        if (next.is_file(name)) throw bad_input("two files of round {} are named {}", round, name);
        next.add(name, path);
      }
    }
    made_ = std::move(next);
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
    Shelf written = new_shelf();
    path.instance->compute({params_, pack.instructions, inputs_.limited_to(pack.reads),
                            made_.only(pack.files), written, *path.device});
    return written;
  }

  std::optional<std::string> first_difference(const Shelf& one, const Shelf& other) const {
    for (const auto& [name, path] : other.paths()) {
      if (!one.is_file(name)) return name;
    }
    for (const auto& [name, path] : one.paths()) {
      if (!other.is_file(name) ||
          !plugin_files_agree(name, *one.open(name), *other.open(name), library_.traits.tolerance))
        return name;
    }
    return std::nullopt;
  }

  const plugin::Library& library_;
  const Params& params_;
  fs::path folder_;
  const Announce& announce_;
  std::list<Path> paths_;  // `serial` first.
  Shelf inputs_;
  Shelf made_;
  std::string state_;
  int shelves_ = 0;
};

}  // namespace

void rehearse(const plugin::Library& library, const plugin::Rehearsal& job, const fs::path& folder,
              const Announce& announce, plugin::TrialReport& report) {
  RehearsedJob(library, job, folder, announce).play(report);
}

}  // namespace traygrid::runner
