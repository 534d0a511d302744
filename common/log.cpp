#include "common/log.hpp"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <atomic>

#include "common/text/printable.hpp"

namespace traygrid::log {
namespace {

std::atomic<Observer> present_observer = nullptr;

}  // namespace

void observe(Observer observer) { present_observer = observer; }

void write(Level level, std::string_view message) {
  write_privately(level, message);
  if (const Observer observer = present_observer) observer(level, message);
}

void write_privately(Level level, std::string_view message) {
  static const auto logger = [] {
    auto made = spdlog::stderr_color_mt("traygrid");
    made->set_pattern("%Y-%m-%d %H:%M:%S %^%-7l%$ %v");
    return made;
  }();
  logger->log(level == Level::info ? spdlog::level::info : spdlog::level::warn, printable(message));
}

void keep_to_warnings() { spdlog::set_level(spdlog::level::warn); }

}  // namespace traygrid::log
