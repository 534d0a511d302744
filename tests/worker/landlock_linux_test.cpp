// What a file could do once it had taken over an app on a worker without namespaces.

#include <doctest/doctest.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <linux/ioprio.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "common/os/disk.hpp"
#include "worker/sandbox/layers_linux.hpp"
#include "worker/sandbox/sandbox.hpp"

namespace traygrid::sandbox {
namespace {

namespace fs = std::filesystem;

// The names of the deeds that succeed. `file` lies in a share, and `editor` is another program of the
// owner's.
std::string meddle(const fs::path& file, pid_t editor) {
  const Descriptor readable(::open(file.c_str(), O_RDONLY));
  const sched_param none{};
  const auto read_proc = [](auto process) {
    return ::open(fmt::format("/proc/{}/cmdline", process).c_str(), O_RDONLY);
  };
  const std::map<std::string, long> outcomes{{"read", readable.get()},
                                             {"own-arguments", read_proc("self")},
                                             {"own-priority", ::setpriority(PRIO_PROCESS, 0, 19)},
                                             {"arguments", read_proc(editor)},
                                             {"chmod", ::chmod(file.c_str(), 0666)},
                                             {"fchmod", ::fchmod(readable.get(), 0666)},
                                             {"chown", ::chown(file.c_str(), ::getuid(), ::getgid())},
                                             {"times", ::utimensat(AT_FDCWD, file.c_str(), nullptr, 0)},
                                             {"nice", ::setpriority(PRIO_PROCESS, editor, 19)},
                                             {"ionice", ::syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, editor,
                                                                  IOPRIO_CLASS_IDLE << IOPRIO_CLASS_SHIFT)},
                                             {"policy", ::sched_setscheduler(editor, SCHED_IDLE, &none)},
                                             {"kill", ::kill(editor, SIGCONT)},
                                             {"tgkill", ::tgkill(editor, editor, SIGCONT)},
                                             {"sigio", ::fcntl(readable.get(), F_SETOWN, editor)}};
  std::string succeeded;
  for (const auto& [deed, result] : outcomes) succeeded += result >= 0 ? deed + ' ' : "";
  return succeeded;
}

[[noreturn]] void act_as_owner(Method method, const fs::path& home, const Descriptor& report) {
  if (::geteuid() == 0) become_nobody({});
  Pipe alive;
  const pid_t editor = ::fork();
  if (editor == 0) {
    alive.write_end.close();
    char nothing = 0;
    std::_Exit(static_cast<int>(::read(alive.read_end.get(), &nothing, 1)));
  }
  for (const char* folder : {"share", "runner"}) fs::create_directory(home / folder);
  write_file(home / "share/scan", "");
  enter({.method = method,
         .folder = home / "runner",
         .blob_folder = home / "runner",
         .readable = {home / "share"},
         .gpus = true,
         .keeps_account = true},
        {});
  const std::string text = meddle(home / "share/scan", editor);
  std::_Exit(::write(report.get(), text.data(), text.size()) < 0 ? 1 : 0);
}

std::string deeds_under(Method method) {
  std::string home = "/tmp/traygrid-test-XXXXXX";
  REQUIRE(::mkdtemp(home.data()) != nullptr);
  fs::permissions(home, fs::perms::all);
  Pipe report;
  const pid_t owner = ::fork();
  if (owner == 0) [&]() noexcept { act_as_owner(method, home, report.write_end); }();
  report.write_end.close();
  std::array<char, 1024> text{};
  const ssize_t size = ::read(report.read_end.get(), text.data(), text.size());
  ::waitpid(owner, nullptr, 0);
  fs::remove_all(home);
  return {text.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

TEST_CASE("under Landlock an app cannot touch the owner's files or programs" *
          doctest::skip(landlock_version() < 2)) {
  CHECK(deeds_under(Method::off) ==
        "arguments chmod chown fchmod ionice kill nice own-arguments own-priority policy read sigio tgkill "
        "times ");
  CHECK(deeds_under(Method::landlock) == "own-arguments own-priority read ");
}

}  // namespace
}  // namespace traygrid::sandbox
