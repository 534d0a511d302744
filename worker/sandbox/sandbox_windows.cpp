// The keeper starts this program again in an AppContainer, and passes on what the agent says. After the
// first line, it adds one that names two pipes. On one the runner sends a blob's name, and on the other the
// keeper answers with a handle that it has put into the runner, or with null.

#include <fstream>
#include <iostream>
#include <mutex>
#include <set>
#include <sstream>
#include <thread>

#include "common/base/error.hpp"
#include "common/os/disk.hpp"
#include "common/os/host.hpp"
#include "common/os/pipe_windows.hpp"
#include "common/protocol/file.hpp"
#include "worker/sandbox/container_windows.hpp"
#include "worker/sandbox/pipe_names_windows.hpp"
#include "worker/sandbox/sandbox.hpp"

namespace traygrid::sandbox {
namespace {

constexpr const char* inside_variable = "TRAYGRID_SANDBOXED";
constexpr std::size_t name_length = 64;
constexpr std::size_t most_open_blobs = 256;

std::mutex mutex;
Handle questions;
Handle answers;
std::map<std::string, std::shared_ptr<const Handle>> open_blobs;

// For the drivers, which keep compiled kernels there. The keeper cannot set these, for Windows replaces them
// as it starts a container.
void move_home(const std::filesystem::path& folder) {
  for (const wchar_t* name : {L"TEMP", L"TMP", L"USERPROFILE", L"APPDATA", L"LOCALAPPDATA"})
    ::_wputenv_s(name, folder.c_str());
}

class Keeper {
 public:
  explicit Keeper(const Policy& policy)
      : blob_folder_(policy.blob_folder),
        list_(policy.blob_list()),
        container_(policy),
        pipe_names_(job_, container_.identity()) {
    job_.shut_off_desktop();
    runner_ = spawn({.program = own_program(),
                     .command_line = ::GetCommandLineW(),
                     .environment = with_our_environment({{inside_variable, "1"}}),
                     .folder = policy.temporary_folder(),
                     .input = orders_.take_far_end().get(),
                     .output = ::GetStdHandle(STD_OUTPUT_HANDLE),
                     .errors = ::GetStdHandle(STD_ERROR_HANDLE),
                     .job = job_.get(),
                     .container = container_.capabilities(),
                     .desktop = make_desktop()});
  }

  // Ends as the runner did, so that the agent can say how.
  [[noreturn]] void keep(std::string_view first_line) {
    orders_.write(fmt::format("{}\n{} {}\n", first_line, hand_in(questions_.take_far_end()),
                              hand_in(answers_.take_far_end())));
    std::thread([this] { pass_orders_on(); }).detach();
    serve_blobs();
    DWORD code = EXIT_FAILURE;
    ::WaitForSingleObject(runner_.get(), INFINITE);
    ::GetExitCodeProcess(runner_.get(), &code);
    job_.kill();
    container_.remove();
    ::ExitProcess(code);
  }

 private:
  // The number that it has in the runner; 0 if it is empty.
  long hand_in(const Handle& handle) const {
    HANDLE theirs = nullptr;
    ::DuplicateHandle(::GetCurrentProcess(), handle.get(), runner_.get(), &theirs, 0, FALSE,
                      DUPLICATE_SAME_ACCESS);
    return ::HandleToLong(theirs);
  }

  void pass_orders_on() {
    for (std::string line; std::getline(std::cin, line) && !std::cin.eof();) orders_.write(line + '\n');
    orders_.close();
  }

  bool is_listed(const std::string& name) {
    list_.clear();
    for (std::string line; !listed_.contains(name) && std::getline(list_, line);) listed_.insert(line);
    return listed_.contains(name);
  }

  void serve_blobs() {
    for (std::string name(name_length, ' '); questions_.read_some(name) == name_length;) {
      const long blob =
          is_listed(name) ? hand_in(open_existing(blob_path(blob_folder_, name), GENERIC_READ)) : 0;
      answers_.write({reinterpret_cast<const char*>(&blob), sizeof blob});
    }
  }

  std::filesystem::path blob_folder_;
  std::ifstream list_;
  std::set<std::string> listed_;
  Pipe orders_{Pipe::Direction::to_child};
  Pipe questions_{Pipe::Direction::from_child};
  Pipe answers_{Pipe::Direction::to_child};
  Container container_;
  Job job_;
  PipeNames pipe_names_;
  Handle runner_;
};

void meet_keeper() {
  std::string line;
  std::getline(std::cin, line);
  std::istringstream numbers(line);
  for (Handle* pipe : {&questions, &answers}) {
    long number = 0;
    numbers >> number;
    *pipe = Handle(::LongToHandle(number));
  }
}

// A drive without access lists, such as one with FAT, would leave everything open.
void require_shut_out(const Policy& policy) {
  for (const std::string& folder : policy.hidden) {
    if (open_existing(folder, FILE_LIST_DIRECTORY))
      throw unavailable("packs could read {}: keep it on an NTFS drive, in a folder of this account's",
                        folder);
  }
}

std::shared_ptr<const Handle> open_blob(const std::string& sha256) {
  const std::scoped_lock lock(mutex);
  if (const auto found = open_blobs.find(sha256); found != open_blobs.end()) return found->second;
  if (open_blobs.size() == most_open_blobs) open_blobs.clear();
  long blob = 0;
  DWORD count = 0;
  if (sha256.size() == name_length &&
      ::WriteFile(questions.get(), sha256.data(), name_length, &count, nullptr) != 0)
    ::ReadFile(answers.get(), &blob, sizeof blob, &count, nullptr);
  if (blob == 0) throw unavailable("cannot open blob {}: it is missing, or not this job's", sha256);
  return open_blobs[sha256] = std::make_shared<const Handle>(::LongToHandle(blob));
}

}  // namespace

std::vector<Method> methods() { return {Method::token}; }

std::string caveat() {
  return native_call<void()>("wine_get_version") == nullptr ? "" : "Wine does not enforce it";
}

void enter(const Policy& policy, std::string_view first_line) {
  if (policy.method == Method::off) return;
  if (!environment_variable(inside_variable)) {
    std::filesystem::create_directories(policy.temporary_folder());
    Keeper(policy).keep(first_line);
  }
  meet_keeper();
  move_home(policy.temporary_folder());
  if (caveat().empty()) require_shut_out(policy);
}

std::optional<std::filesystem::path> moved_scratch_folder() { return std::nullopt; }

std::map<std::filesystem::path, std::set<std::string>> temporary_folders() { return {}; }

bool holds_ipc_objects() { return false; }

std::size_t read_blob(const std::filesystem::path& folder, const std::string& sha256, std::uint64_t offset,
                      std::span<char> bytes) {
  if (!questions) return DiskFile(blob_path(folder, sha256), DiskFile::Mode::read).read_at(offset, bytes);
  const auto blob = open_blob(sha256);
  std::size_t done = 0;
  for (std::ptrdiff_t count = 1; count > 0 && done < bytes.size(); done += count) {
    count = read_some_at(blob->get(), offset + done, std::as_writable_bytes(bytes.subspan(done)));
    check_call(count >= 0, "cannot read a blob");
  }
  return done;
}

void close_blobs() {
  const std::scoped_lock lock(mutex);
  open_blobs.clear();
}

}  // namespace traygrid::sandbox
