// The channel is a named pipe. Anybody may take a pipe's name that is free, so the name is random, and the
// "socket" is a file that holds it.

#include <algorithm>
#include <array>
#include <cctype>
#include <list>
#include <mutex>
#include <thread>

#include "common/base/error.hpp"
#include "common/crypto/random.hpp"
#include "common/os/disk.hpp"
#include "common/os/security_windows.hpp"
#include "common/pause.hpp"
#include "worker/idle/accounts_windows.hpp"

namespace traygrid::idle {
namespace {

namespace fs = std::filesystem;

constexpr DWORD longest_line = 64 << 10;
constexpr std::size_t longest_name = 100;
constexpr std::size_t most_callers = 32;
constexpr DWORD patience_ms = 3000;
constexpr std::chrono::milliseconds rest_after_failure{100};
// To write, but not to make more instances of the pipe, as GENERIC_WRITE would allow.
constexpr DWORD callers_rights = FILE_GENERIC_READ | FILE_WRITE_DATA;

std::wstring pipe_path(const std::string& name) { return widen(R"(\\.\pipe\traygrid-)" + name); }

// Waits for the overlapped call that `begin` makes. Returns the bytes that it moved, or nothing if it failed.
template <typename Begin>
std::optional<DWORD> complete(const Handle& pipe, DWORD wait_ms, const std::stop_token& stop, Begin begin) {
  const Handle done(::CreateEventW(nullptr, TRUE, FALSE, nullptr));
  OVERLAPPED call{.hEvent = done.get()};
  if (!begin(&call) && ::GetLastError() != ERROR_IO_PENDING)
    return ::GetLastError() == ERROR_PIPE_CONNECTED ? std::optional<DWORD>(0) : std::nullopt;
  const auto cancel = [&] { ::CancelIoEx(pipe.get(), &call); };
  const std::stop_callback give_up(stop, cancel);
  if (::WaitForSingleObject(done.get(), wait_ms) != WAIT_OBJECT_0) cancel();
  DWORD bytes = 0;
  return ::GetOverlappedResult(pipe.get(), &call, &bytes, TRUE) ? std::optional(bytes) : std::nullopt;
}

void send_line(const Handle& pipe, const std::string& line) {
  const std::string text = line + '\n';
  complete(pipe, patience_ms, {}, [&](OVERLAPPED* call) {
    return ::WriteFile(pipe.get(), text.data(), text.size(), nullptr, call);
  });
}

std::optional<std::string> receive_line(const Handle& pipe, const std::stop_token& stop) {
  std::string text;
  std::array<char, 4096> buffer;
  while (!text.ends_with('\n')) {
    const auto count = complete(pipe, patience_ms, stop, [&](OVERLAPPED* call) {
      return ::ReadFile(pipe.get(), buffer.data(), buffer.size(), nullptr, call);
    });
    if (!count || text.size() > longest_line || stop.stop_requested()) return std::nullopt;
    text.append(buffer.data(), *count);
  }
  return text;
}

// Empty if there is none.
std::string name_in(const fs::path& path) {
  try {
    const std::string name = read_file(path, longest_name);
    return std::ranges::all_of(name, [](unsigned char c) { return std::isxdigit(c) != 0; }) ? name : "";
  } catch (const Error&) {
    return "";
  }
}

// The server may learn who calls, but not act in their name.
Handle dial(const fs::path& path) {
  constexpr DWORD flags = FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION;
  const std::string name = name_in(path);
  if (name.empty()) return {};
  const std::wstring pipe = pipe_path(name);
  while (true) {
    Handle end(::CreateFileW(pipe.c_str(), callers_rights, 0, nullptr, OPEN_EXISTING, flags, nullptr));
    if (end || ::GetLastError() != ERROR_PIPE_BUSY) return end;
    if (!::WaitNamedPipeW(pipe.c_str(), patience_ms))
      throw unavailable("the worker at {} does not answer", path.string());
  }
}

// Its label shuts out whatever runs below medium integrity.
std::string access_rules(bool for_everybody) {
  return fmt::format("D:P(A;;GA;;;{})(A;;GA;;;SY)(A;;GA;;;BA){}S:(ML;;NWNR;;;ME)", own_sid(),
                     for_everybody ? fmt::format("(A;;{:#x};;;AU)", callers_rights) : "");
}

}  // namespace

class LocalServer::State {
 public:
  State(fs::path path, bool for_everybody, Handler handler)
      : path_(std::move(path)), rules_(access_rules(for_everybody)), handler_(std::move(handler)) {
    if (dial(path_)) throw unavailable("cannot listen on {}: another program does", path_.string());
    listener_ = new_instance(FILE_FLAG_FIRST_PIPE_INSTANCE);
    if (!listener_) throw unavailable("cannot listen on {}: {}", path_.string(), error_text());
    write_file(path_, name_);
    thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
  }

  ~State() {
    std::error_code ignored;
    fs::remove(path_, ignored);
  }

 private:
  Handle new_instance(DWORD flags = 0) {
    return Handle(::CreateNamedPipeW(
        pipe_path(name_).c_str(), PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | flags,
        PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES, longest_line, longest_line, 0, rules_.get()));
  }

  // The next instance is made before the last can close, so that the name is never free.
  void serve(const std::stop_token& stop) {
    std::list<std::jthread> calls;
    while (!stop.stop_requested()) {
      complete(listener_, INFINITE, stop,
               [&](OVERLAPPED* call) { return ::ConnectNamedPipe(listener_.get(), call); });
      Handle next = new_instance();
      if (!next) {
        pause(rest_after_failure, stop);
        continue;
      }
      calls.emplace_back([this](const std::stop_token& own_stop, Handle pipe) { attend(pipe, own_stop); },
                         std::exchange(listener_, std::move(next)));
      if (calls.size() > most_callers) calls.pop_front();
    }
  }

  void attend(const Handle& pipe, const std::stop_token& stop) {
    const auto line = receive_line(pipe, stop);
    const auto caller = line ? caller_on(pipe.get()) : std::nullopt;
    if (!caller) return;
    std::unique_lock one_at_a_time(answering_);
    const std::string answer = handler_(*caller, *line);
    one_at_a_time.unlock();
    send_line(pipe, answer);
  }

  const fs::path path_;
  const std::string name_ = random_token();
  Security rules_;
  const Handler handler_;
  std::mutex answering_;
  Handle listener_;
  std::jthread thread_;
};

LocalServer::LocalServer(const fs::path& path, bool for_everybody, Handler handler)
    : state_(std::make_unique<State>(path, for_everybody, std::move(handler))) {}

LocalServer::~LocalServer() = default;

std::string call_local(const fs::path& path, const std::string& line) {
  const Handle pipe = dial(path);
  if (!pipe) throw not_found("{}: nothing listens there for this account", path.string());
  send_line(pipe, line);
  if (auto answer = receive_line(pipe, {})) return std::move(*answer);
  throw unavailable("the worker at {} does not answer", path.string());
}

}  // namespace traygrid::idle
