#include "worker/sandbox/sandbox.hpp"

#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <functional>

#include "common/base/error.hpp"
#include "common/crypto/random.hpp"
#include "common/crypto/sha256.hpp"
#include "common/os/disk.hpp"
#include "worker/agent/limits.hpp"
#include "worker/runner/core/room.hpp"
#include "worker/sandbox/courtesy.hpp"

namespace traygrid::sandbox {
namespace {

namespace fs = std::filesystem;

// In memory, where builds and other tests do not move the free space.
struct Folder {
  Folder() { fs::create_directories(path); }
  ~Folder() { fs::remove_all(path); }

  const fs::path path = fs::canonical("/dev/shm") / ("traygrid-test-" + random_token());
};

std::string store_blob(const fs::path& folder, std::string_view bytes) {
  const fs::path path = blob_path(folder, sha256(bytes));
  fs::create_directories(path.parent_path());
  write_file(path, bytes);
  return path.filename();
}

bool succeeds(const std::function<void()>& deed) {
  try {
    deed();
    return true;
  } catch (const Error&) {
    return false;
  }
}

TEST_CASE_FIXTURE(Folder, "a runner reads the blobs that are listed for it, and only through its keeper") {
  enum Verdict { as_promised, no_sandbox, own_unread, other_read, folder_seen };
  for (const Method method : methods()) {
    const Policy policy{.method = method, .folder = path, .blob_folder = path / "cache"};
    const std::string ours = store_blob(policy.blob_folder, "ours");
    const std::string theirs = store_blob(policy.blob_folder, "theirs");
    write_file(policy.blob_list(), ours + '\n');
    const auto look_around = [&] {
      std::array<char, 3> bytes{};
      const auto read = [&](const std::string& name) {
        return succeeds([&] { read_blob(policy.blob_folder, name, 1, bytes); });
      };
      if (!succeeds([&] { enter(policy, ""); })) return no_sandbox;
      if (!read(ours) || bytes != std::array{'u', 'r', 's'}) return own_unread;
      if (read(theirs)) return other_read;
      return succeeds([&] { read_file(blob_path(policy.blob_folder, theirs)); }) ? folder_seen : as_promised;
    };
    const pid_t child = ::fork();
    if (child == 0) std::_Exit(look_around());
    int status = 0;
    ::waitpid(child, &status, 0);
    REQUIRE(WIFEXITED(status));
    WARN_MESSAGE(WEXITSTATUS(status) != no_sandbox, "this system lacks one kind of sandbox");
    CHECK(WEXITSTATUS(status) <= no_sandbox);
  }
}

TEST_CASE_FIXTURE(Folder, "a pack over the owner's memory fails, and one that is only crowded goes back") {
  constexpr std::uint64_t plenty = 1ULL << 40;
  const runner::Setup setup{.sandbox = {.folder = path}};
  agent::MemoryTally tally;
  Enclosure ourselves(::getpid());
  agent::Watch watch(setup, ourselves, tally);
  CHECK(watch.look({2}, {.memory_bytes = 1024}).value().error.find("owner allows") != std::string::npos);
  tally.note({3}, plenty);
  CHECK(!watch.look({2}, {.memory_bytes = plenty}));
  tally.note({1}, plenty);
  CHECK(watch.look({2}, {.memory_bytes = plenty}).value().outcome == Outcome::returned);
}

TEST_CASE_FIXTURE(Folder, "a pack goes back once it eats into the owner's reserve of disk") {
  const runner::Setup setup{.sandbox = {.folder = path}};
  agent::MemoryTally tally;
  Enclosure ourselves(::getpid());
  agent::Watch watch(setup, ourselves, tally);
  const agent::Limits strict{.disk_reserve_bytes = fs::space(path).capacity};
  CHECK(!watch.look({1}, strict));
  write_file(path / "output", std::string(32 << 20, 'x'));
  CHECK(!watch.look({1}, {.disk_reserve_bytes = 1024}));
  CHECK(watch.look({1}, strict).value().error == runner::lack_of_room);
}

TEST_CASE_FIXTURE(Folder, "a control group is lowered only if the worker has it to itself") {
  write_file(path / "cpu.weight", "");
  write_file(path / "cgroup.procs", fmt::format("{}\n1\n", ::getpid()));
  lower_control_group(path);
  CHECK(read_file(path / "cpu.weight").empty());
  write_file(path / "cgroup.procs", fmt::format("{}\n", ::getpid()));
  lower_control_group(path);
  CHECK(read_file(path / "cpu.weight") == "1");
  CHECK(!fs::exists(path / "cpu.shares"));
}

}  // namespace
}  // namespace traygrid::sandbox
