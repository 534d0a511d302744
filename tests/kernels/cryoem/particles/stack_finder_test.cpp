#include "kernels/apps/cryoem/particles/stack_finder.hpp"

#include <filesystem>
#include <fstream>
#include <random>

#include "kernels/apps/cryoem/particles/particle_file.hpp"
#include "kernels/host/local_files.hpp"
#include "tests/common/base/refusal.hpp"
#include "tests/kernels/cryoem/particles/samples.hpp"
#include "worker/runner/core/grid_files.hpp"

namespace traygrid::cryoem {
namespace {

namespace fs = std::filesystem;

// A RELION project whose Extract and Refine3D are links to another disk. The test runs in `home`, beside it.
class Folders {
 public:
  Folders() {
    for (const char* folder : {"home", "project", "disk/extract/job1", "disk/refine/job2"})
      fs::create_directories(root_ + folder);
    fs::create_directory_symlink(root_ + "disk/extract", root_ + "project/Extract");
    fs::create_directory_symlink(root_ + "disk/refine", root_ + "project/Refine3D");
    fs::current_path(root_ + "home");
  }
  Folders(const Folders&) = delete;
  Folders& operator=(const Folders&) = delete;
  ~Folders() {
    std::error_code ignored;
    fs::current_path(before_, ignored);
    fs::remove_all(root_, ignored);
  }

  const std::string& root() const { return root_; }
  void add(const std::string& name) const { std::ofstream(root_ + name) << name; }

  // The new path of the stack, once the planner has been seen to find what the submitter found.
  std::string find(const std::string& path) const {
    const LocalFiles local;
    const FoundStack here = StackFinder(local, "../project/Refine3D/job2/run.star").find(path).value();
    runner::Setup setup;
    setup.job.inputs_folder = root_;
    setup.job.working_folder = local.working_folder();
    const runner::GridFiles uploaded({{local.full_name(here.name).substr(root_.size())}}, setup);
    const FoundStack there = StackFinder(uploaded, "project/Refine3D/job2/run.star").find(path).value();
    CHECK(there.path == here.path);
    CHECK(fs::equivalent(there.path, here.name));
    return there.path;
  }

 private:
  fs::path before_ = fs::current_path();
  std::string root_ = fmt::format("{}/traygrid-{}/", fs::canonical(fs::temp_directory_path()).string(),
                                  std::random_device()());
};

TEST_CASE_FIXTURE(Folders, "submitter and planner find the same stack, nearest first") {
  add("project/Extract/job1/a.mrcs");
  CHECK(find("Extract/job1/a.mrcs") == root() + "project/Extract/job1/a.mrcs");
  CHECK(find(root() + "disk/extract/job1/a.mrcs") == root() + "disk/extract/job1/a.mrcs");
  add("project/b.mrcs");
  CHECK(find("b.mrcs") == root() + "project/b.mrcs");
  add("home/b.mrcs");
  CHECK(find("b.mrcs") == "b.mrcs");
  add("project/Refine3D/job2/b.mrcs");
  for (const char* path : {"b.mrcs", "gone/b.mrcs", "/gone/b.mrcs"})
    CHECK(find(path) == root() + "project/Refine3D/job2/b.mrcs");
  CHECK(find("../../extract/job1/a.mrcs") == root() + "project/Refine3D/job2/../../extract/job1/a.mrcs");
}

TEST_CASE("a job that does not say where it came from still finds its stacks, and keeps their paths") {
  const runner::Setup setup;
  const runner::GridFiles files({{"Extract/a.mrcs"}, {"Refine3D/job2/Movies/b.mrcs"}}, setup);
  const StackFinder finder(files, "Refine3D/job2/run.star");
  CHECK(finder.find("Extract/a.mrcs").value().name == "Extract/a.mrcs");
  CHECK(files.is_file(finder.find("/lab/Extract/a.mrcs").value().name));
  CHECK(finder.find("old/Movies/b.mrcs").value().path == "old/Movies/b.mrcs");
  CHECK(!finder.find("b.mrcs"));
}

TEST_CASE("two stacks never fall back on one file") {
  const MemoryFiles files = project_of(star_loop("", "ImageName", "1@job1/a.mrcs\n1@job2/a.mrcs"));
  CHECK_REFUSED(read_particle_file(files, "p.star"), "job1/a.mrcs and job2/a.mrcs cannot both be a.mrcs");
}

}  // namespace
}  // namespace traygrid::cryoem
