// Each child has a job of its own, which holds all its descendants and kills them when it is closed.

#include <io.h>

#include <array>
#include <cstdio>

#include "common/base/error.hpp"
#include "common/base/program_folder.hpp"
#include "common/os/child.hpp"
#include "common/os/pipe_windows.hpp"
#include "common/os/spawn_windows.hpp"

namespace traygrid {
namespace {

using namespace std::chrono_literals;

Handle open_log(const std::optional<std::filesystem::path>& log) {
  if (!log) return {};
  return Handle(::CreateFileW(log->c_str(), FILE_APPEND_DATA,
                              FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr, OPEN_ALWAYS,
                              FILE_ATTRIBUTE_NORMAL, nullptr));
}

// Where stdout led at the first call.
std::FILE* channel_to_parent() {
  static std::FILE* const channel = ::_fdopen(::_dup(::_fileno(stdout)), "wb");
  return channel;
}

}  // namespace

struct Child::State {
  Pipe input{Pipe::Direction::to_child};
  Pipe output{Pipe::Direction::from_child};
  Handle job = make_job();
  Handle process;
  std::string unread;
  bool output_ended = false;

  // False if neither more output nor its end came within `timeout`.
  bool read_more(DWORD timeout) {
    std::array<char, 16384> buffer;
    const auto count = output.read_some(buffer, timeout);
    unread.append(buffer.data(), count.value_or(0));
    output_ended = count == 0;
    return count.has_value();
  }

  bool ends_within(std::chrono::milliseconds patience) const {
    return ::WaitForSingleObject(process.get(), wait_time(patience)) == WAIT_OBJECT_0;
  }
};

Child::Child(const Options& options) {
  std::filesystem::path program = program_folder() / options.program;
  if (program.extension() != ".exe") program += ".exe";
  std::vector<std::string> words = options.arguments;
  words.insert(words.begin(), program.string());
  const Handle log = open_log(options.log);
  try {
    state_ = std::make_unique<State>();
    state_->process = spawn({.program = program,
                             .command_line = join_command_line(words),
                             .environment = with_our_environment(options.environment),
                             .input = state_->input.take_far_end().get(),
                             .output = state_->output.take_far_end().get(),
                             .errors = log ? log.get() : ::GetStdHandle(STD_ERROR_HANDLE),
                             .job = state_->job.get()});
  } catch (const std::system_error& error) {
    throw unavailable("cannot start {}: {}", program.string(), error.code().message());
  }
}

Child::~Child() { finish(); }

int Child::process_id() const { return static_cast<int>(::GetProcessId(state_->process.get())); }

void Child::write_line(std::string_view line) { state_->input.write(std::string(line) + '\n'); }

std::optional<std::string> Child::read_line(std::optional<std::chrono::milliseconds> patience) {
  std::string& unread = state_->unread;
  auto end = unread.find('\n');
  while (end == std::string::npos) {
    const std::size_t searched = unread.size();
    const bool timely = state_->read_more(patience ? wait_time(*patience) : INFINITE);
    if (state_->output_ended || (patience && !timely)) return std::nullopt;
    end = unread.find('\n', searched);
  }
  std::string line = unread.substr(0, end);
  unread.erase(0, end + 1);
  return line;
}

bool Child::await_output(std::chrono::milliseconds patience) {
  return !state_->unread.empty() || state_->read_more(wait_time(patience));
}

void Child::release() {
  state_->input.close();
  state_->output.close();
}

bool Child::has_ended() { return state_->ends_within(0ms); }

std::string Child::finish(std::chrono::milliseconds patience) {
  constexpr auto after_kill = 2s;  // A process that is stuck in a driver may never die.
  constexpr DWORD killed = 137;
  release();
  state_->ends_within(patience);
  ::TerminateJobObject(state_->job.get(), killed);
  if (!state_->ends_within(after_kill)) return "cannot be stopped";
  DWORD code = 0;
  ::GetExitCodeProcess(state_->process.get(), &code);
  return code == killed ? "was killed" : describe_exit_code(code);
}

void write_line_to_parent(std::string_view line) {
  const std::string whole = std::string(line) + '\n';
  std::fwrite(whole.data(), 1, whole.size(), channel_to_parent());
  std::fflush(channel_to_parent());
}

// A DLL's runtime looks at the process's standard input as it is loaded, and that would hang while a thread
// of ours reads from it. So DLLs are shown none. Our own runtime has the handle already.
void divert_stdout() {
  ::SetStdHandle(STD_INPUT_HANDLE, ::CreateFileW(L"NUL", GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE,
                                                 nullptr, OPEN_EXISTING, 0, nullptr));
  channel_to_parent();
  ::_dup2(::_fileno(stderr), ::_fileno(stdout));
}

// No descendant can leave its job, so there are neither orphans nor strays.
void adopt_orphans() {}
void kill_strays() {}

}  // namespace traygrid
