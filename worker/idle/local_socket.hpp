// A channel between programs on one machine: a caller connects, sends one line and gets one back.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

namespace traygrid::idle {

// As the operating system vouches for it.
struct Caller {
  std::string account;
  bool privileged = false;  // The server's own account, or the administrator's.
};

// Answers on a thread of its own. A caller that stalls holds up nobody.
class LocalServer {
 public:
  using Handler = std::function<std::string(const Caller&, const std::string&)>;

  // Throws `unavailable`.
  LocalServer(const std::filesystem::path& path, bool for_everybody, Handler handler);
  ~LocalServer();

 private:
  class State;
  std::unique_ptr<State> state_;
};

// Throws `not_found` if nobody listens there, and `unavailable` if no answer comes in time.
std::string call_local(const std::filesystem::path& path, const std::string& line);

}  // namespace traygrid::idle
