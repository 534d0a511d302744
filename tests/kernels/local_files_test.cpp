#include "kernels/host/local_files.hpp"

#include <algorithm>

#include "kernels/host/app.hpp"
#include "tests/common/base/refusal.hpp"
#include "tests/kernels/memory_files.hpp"

namespace traygrid {
namespace {

TEST_CASE("a local folder lists its files under names that open, and no folders") {
  const LocalFiles files;
  const std::vector<std::string> names = files.list("tests");
  CHECK(std::ranges::count(names, "tests/main.cpp") == 1);
  CHECK(std::ranges::count(names, "tests/kernels") == 0);
  CHECK(files.is_folder("tests/kernels"));
  CHECK(!files.is_file("tests/kernels"));
  CHECK(read_whole(*files.open("tests/main.cpp")).starts_with("#define"));
}

TEST_CASE("what cannot be read is named, with the reason") {
  const LocalFiles files;
  CHECK_REFUSED(files.open("tests/absent"), "tests/absent: No such file");
  CHECK_REFUSED(files.open("tests"), "tests is a folder");
  CHECK_REFUSED(files.list("tests/absent"), "cannot list");
  const auto source = files.open("tests/main.cpp");
  std::byte bytes[2];
  CHECK_REFUSED(source->read(source->size() - 1, bytes), "tests/main.cpp is cut short");
}

TEST_CASE("every described app can be made, and no other") {
  REQUIRE(!describe_apps().empty());
  for (const AppDescription& app : describe_apps()) CHECK(built_in_app(app.name).traits.app.name == app.name);
  CHECK_REFUSED(built_in_app("fpb"), "no app 'fpb'");
}

}  // namespace
}  // namespace traygrid
