#include "worker/runner/core/grid_files.hpp"

#include "tests/common/base/refusal.hpp"

namespace traygrid::runner {
namespace {

const std::vector<File> inputs{{"a.mrcs"}, {"job/a.mrcs"}};

TEST_CASE("absolute names map exactly when the job says where its inputs lay") {
  Setup setup;
  setup.job.inputs_folder = "/lab/project";
  setup.job.working_folder = "/home/ann";
  const GridFiles files(inputs, setup);
  CHECK(files.full_name("job/../a.mrcs") == "/lab/project/a.mrcs");
  CHECK(files.working_folder() == "/home/ann");
  CHECK(files.find("/lab/project/job/a.mrcs") == files.find("job/a.mrcs"));
  CHECK(files.is_file("../project/a.mrcs"));
  CHECK(!files.is_file("/home/ann/a.mrcs"));
  CHECK(!files.is_file("/lab/project2/a.mrcs"));
  CHECK(files.is_folder("/lab/project/job"));
  CHECK(files.list("/lab/project") == std::vector<std::string>{"a.mrcs"});
  CHECK(files.list(".") == std::vector<std::string>{"a.mrcs"});

  setup.job.inputs_folder = "/";
  CHECK(files.is_file("/job/a.mrcs"));
  CHECK(files.full_name("a.mrcs") == "/a.mrcs");
}

TEST_CASE("a job's folders must be absolute") {
  Submission job;
  job.app = "fbp";
  job.inputs_folder = "/lab";
  CHECK_NOTHROW(check_submission(job));
  job.working_folder = "lab";
  CHECK_REFUSED(check_submission(job), "working_folder must be an absolute path");
}

TEST_CASE("without them an absolute name means its longest ending") {
  const Setup setup;
  const GridFiles files(inputs, setup);
  CHECK(files.full_name("a.mrcs") == "a.mrcs");
  CHECK(files.find("/old/job/a.mrcs")->name == "job/a.mrcs");
  CHECK(!files.is_file("old/a.mrcs"));
}

}  // namespace
}  // namespace traygrid::runner
