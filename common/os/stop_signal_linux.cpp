#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>

#include "common/os/stop_signal.hpp"

namespace traygrid {

void on_stop_signal(std::function<void()> stop) {
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  struct sigaction hang_up {};
  sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);  // It is ignored under nohup.
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  std::thread([signals, stop = std::move(stop)] {
    int signal = 0;
    while (sigwait(&signals, &signal) == 0) stop();
  }).detach();
}

void on_parent_exit(std::function<void()> stop) {
  std::thread([stop = std::move(stop)] {
    char ignored = 0;
    ssize_t count = 1;
    while (count > 0 || (count < 0 && errno == EINTR)) count = ::read(STDIN_FILENO, &ignored, 1);
    stop();
  }).detach();
}

}  // namespace traygrid
