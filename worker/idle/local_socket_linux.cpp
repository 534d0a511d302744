#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <list>
#include <thread>
#include <vector>

#include "common/base/error.hpp"
#include "common/os/spawn_linux.hpp"
#include "worker/idle/local_socket.hpp"

namespace traygrid::idle {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t longest_line = 64 << 10;
constexpr std::size_t most_callers = 32;
constexpr timeval patience{.tv_sec = 3};

// An address holds only 108 bytes, so it names the folder by a descriptor.
int with_address(const fs::path& path, int socket, int (*call)(int, const sockaddr*, socklen_t)) {
  const Descriptor folder(::open(fs::absolute(path).parent_path().c_str(), O_PATH | O_CLOEXEC));
  if (folder.get() < 0) return -1;
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format("/proc/self/fd/{}/{}", folder.get(), path.filename().string())
      .copy(address.sun_path, sizeof address.sun_path - 1);
  return call(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

Descriptor new_socket(int flags = 0) {
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0));
  for (const int option : {SO_SNDTIMEO, SO_RCVTIMEO})
    ::setsockopt(socket.get(), SOL_SOCKET, option, &patience, sizeof patience);
  return socket;
}

void send_line(const Descriptor& socket, const std::string& line) {
  ::send(socket.get(), (line + '\n').data(), line.size() + 1, MSG_NOSIGNAL);
}

// False if no more is to come.
bool receive_more(const Descriptor& socket, std::string& text) {
  std::array<char, 4096> buffer;
  const ssize_t count = ::read(socket.get(), buffer.data(), buffer.size());
  if (count > 0) text.append(buffer.data(), count);
  return count > 0 && !text.ends_with('\n') && text.size() < longest_line;
}

Caller caller_on(const Descriptor& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return {};
  return {std::to_string(peer.uid), peer.uid == 0 || peer.uid == ::geteuid()};
}

Descriptor listen_on(const fs::path& path, bool for_everybody) {
  std::error_code ignored;
  if (fs::is_socket(path, ignored) && with_address(path, new_socket().get(), ::connect) != 0)
    fs::remove(path, ignored);
  Descriptor socket = new_socket(SOCK_NONBLOCK);
  if (with_address(path, socket.get(), ::bind) != 0 ||
      ::chmod(path.c_str(), for_everybody ? 0666 : 0600) != 0 || ::listen(socket.get(), SOMAXCONN) != 0)
    throw unavailable("cannot listen on {}: {}", path.string(), std::strerror(errno));
  return socket;
}

}  // namespace

class LocalServer::State {
 public:
  State(fs::path path, bool for_everybody, Handler handler)
      : path_(std::move(path)), listener_(listen_on(path_, for_everybody)), handler_(std::move(handler)) {}

  ~State() {
    ending_.write_end.close();
    ::unlink(path_.c_str());
  }

 private:
  struct Call {
    Descriptor socket;
    std::string text;
  };

  void serve() {
    while (true) {
      std::vector<pollfd> watched{{ending_.read_end.get(), POLLIN}, {listener_.get(), POLLIN}};
      for (const Call& call : calls_) watched.push_back({call.socket.get(), POLLIN});
      ::poll(watched.data(), watched.size(), -1);
      if (watched[0].revents != 0) return;
      auto event = watched.begin() + 2;
      for (auto call = calls_.begin(); call != calls_.end(); ++event)
        call = event->revents != 0 && attend(*call) ? calls_.erase(call) : std::next(call);
      if (watched[1].revents != 0) admit();
    }
  }

  void admit() {
    Descriptor socket(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (socket.get() >= 0) calls_.push_back({std::move(socket)});
    if (calls_.size() > most_callers) calls_.pop_front();
  }

  // True once the call is over.
  bool attend(Call& call) const {
    if (receive_more(call.socket, call.text)) return false;
    if (call.text.ends_with('\n')) send_line(call.socket, handler_(caller_on(call.socket), call.text));
    return true;
  }

  fs::path path_;
  Descriptor listener_;
  Handler handler_;
  Pipe ending_;
  std::list<Call> calls_;
  std::jthread thread_{[this] { serve(); }};
};

LocalServer::LocalServer(const fs::path& path, bool for_everybody, Handler handler)
    : state_(std::make_unique<State>(path, for_everybody, std::move(handler))) {}

LocalServer::~LocalServer() = default;

std::string call_local(const fs::path& path, const std::string& line) {
  const Descriptor socket = new_socket();
  if (with_address(path, socket.get(), ::connect) != 0)
    throw not_found("{}: {}", path.string(), std::strerror(errno));
  send_line(socket, line);
  std::string answer;
  while (receive_more(socket, answer)) {
  }
  if (!answer.ends_with('\n')) throw unavailable("the worker at {} does not answer", path.string());
  return answer;
}

}  // namespace traygrid::idle
