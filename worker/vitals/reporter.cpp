#include "worker/vitals/reporter.hpp"

#include "common/log.hpp"
#include "common/pause.hpp"
#include "common/text/printable.hpp"
#include "worker/idle/probe.hpp"
#include "worker/vitals/recent_log.hpp"
#include "worker/vitals/wake_on_lan.hpp"

namespace traygrid::vitals {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds usual_interval = 10s;
constexpr std::chrono::milliseconds shortest_interval =
    500ms;  // This also bounds the rate of wake-up packets.
constexpr std::chrono::milliseconds longest_interval = 1min;
constexpr auto usual_patience = 5s;
constexpr auto parting_patience = 1s;
constexpr auto longest_vigil = std::chrono::weeks(2);  // Then the sensor is replaced.

void obey(std::span<const WakeOrder> orders, const std::vector<Interface>& interfaces) {
  for (const WakeOrder& order : orders.first(std::min(orders.size(), most_wake_orders))) {
    try {
      send_magic_packet(order, interfaces);
      log::info("sent a wake-up packet for {} to {}", order.mac, order.network);
    } catch (const Error& error) {
      log::warn("sent no wake-up packet for {:.40} to {:.40}: {}", printable(order.mac),
                printable(order.network), error.what());
    }
  }
}

}  // namespace

Reporter::Reporter(MasterClient& master, const idle::Steward& steward, std::filesystem::path data)
    : master_(master),
      steward_(steward),
      data_(std::move(data)),
      reporter_([this](const std::stop_token& stop) { keep_reporting(stop); }) {}

Reporter::~Reporter() {
  reporter_ = {};
  if (is_heard_ && recent_log(lines_sent_).end > lines_sent_) report(parting_patience, {});
}

// A server is spared the process that watches for sleep, unless it may be woken.
void Reporter::keep_reporting(const std::stop_token& stop) {
  std::jthread sleep_watch;
  while (!stop.stop_requested()) {
    if (!sleep_watch.joinable() && (!steward_.ruling().limits.always_on || steward_.wake_consent()))
      sleep_watch = std::jthread([this](const std::stop_token& own_stop) { watch_sleep(own_stop); });
    pause(report(usual_patience, stop), stop);
  }
}

// The sensor holds the machine awake from its answer until the next question, as far as the system lets it.
void Reporter::watch_sleep(const std::stop_token& stop) {
  idle::Probe sensor({.program = idle::sensor_program, .arguments = {"--sleep"}}, longest_vigil);
  while (!stop.stop_requested()) {
    try {
      const auto news = from_json<idle::SleepNews>(sensor.ask("", stop));
      if (!news.problem.empty())
        return log::info("the master will not learn when this machine falls asleep: {}", news.problem);
      falls_asleep_ = news.falls_asleep;
      report(parting_patience, stop);
    } catch (const std::runtime_error&) {
      falls_asleep_ = false;
      pause(longest_interval, stop);
    }
  }
}

std::chrono::milliseconds Reporter::report(std::chrono::milliseconds patience, const std::stop_token& stop) {
  const std::scoped_lock one_at_a_time(reporting_);
  try {
    const std::vector<Interface> interfaces = wakeable_among(list_interfaces());
    Vitals vitals = gather(interfaces);
    LogExcerpt excerpt = recent_log(lines_sent_);
    for (LogLine& line : excerpt.lines) {
      line.text =
          printable(redact(line.text, master_.access().token, home_folder()).substr(0, most_log_line_bytes));
    }
    vitals.log = std::move(excerpt.lines);
    const auto reply = from_json<VitalsReply>(master_.call(
        {.method = "POST", .target = "/worker/vitals", .body = to_json(vitals), .patience = patience}, stop));
    lines_sent_ = excerpt.end;
    is_heard_ = true;
    obey(reply.wake, interfaces);
    return std::clamp(reply.interval, shortest_interval, longest_interval);
  } catch (const std::exception&) {
    if (!stop.stop_requested()) is_heard_ = false;  // The syncs report a master that is away.
    return usual_interval;
  }
}

Vitals Reporter::gather(const std::vector<Interface>& interfaces) {
  Vitals vitals{.load = measure_load(),
                .disk_reserve_bytes = steward_.ruling().limits.disk_reserve_bytes,
                .wake = steward_.wake_consent(),
                .falls_asleep = falls_asleep_};
  for (const Interface& own : interfaces) vitals.networks.push_back(describe(own, vitals.wake.has_value()));
  return vitals;
}

MachineLoad Reporter::measure_load() {
  const Counters before = std::exchange(counters_, read_counters());
  MachineLoad load{.memory_bytes = counters_.memory_bytes, .free_memory_bytes = counters_.free_memory_bytes};
  if (const double ticks = counters_.all_ticks - before.all_ticks; ticks > 0)
    load.cpu = std::clamp(1 - (counters_.idle_ticks - before.idle_ticks) / ticks, 0.0, 1.0);
  std::error_code unknown;
  const std::uintmax_t free_bytes = std::filesystem::space(data_, unknown).available;
  if (!unknown) load.free_disk_bytes = std::min<std::uintmax_t>(free_bytes, INT64_MAX);
  return load;
}

}  // namespace traygrid::vitals
