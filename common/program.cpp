#include "common/program.hpp"

#include <chrono>
#include <cstdio>
#include <optional>

#include "common/base/error.hpp"
#include "common/os/stop_signal.hpp"
#include "common/text/printable.hpp"

namespace traygrid {
namespace {

int exit_status_of(const std::exception& exception) {
  const auto* error = dynamic_cast<const Error*>(&exception);
  if (error == nullptr) return exit_status::bad_input;  // The standard library's, about a local file.
  switch (error->kind()) {
    case Error::Kind::bad_input:
    case Error::Kind::too_large:
    case Error::Kind::not_found: return exit_status::bad_input;
    default: return exit_status::master_refuses;
  }
}

}  // namespace

int run_program(std::string_view name, const std::function<int()>& body) noexcept {
  try {
    return body();
  } catch (const std::exception& error) {
    std::fputs((std::string(name) + ": " + printable(error.what()) + '\n').c_str(), stderr);
    return exit_status_of(error);
  }
}

std::stop_token stop_token_of_process(bool end_with_parent) {
  const std::stop_source source;
  on_stop_signal([source, first = std::optional<std::chrono::steady_clock::time_point>()]() mutable {
    const auto now = std::chrono::steady_clock::now();
    if (!first) first = now;
    // Signals that come together are one request: a terminal that closes sends two.
    if (now - *first > std::chrono::milliseconds(500)) std::_Exit(exit_status::interrupted);
    source.request_stop();
  });
  if (end_with_parent) on_parent_exit([source] { source.request_stop(); });
  return source.get_token();
}

}  // namespace traygrid
