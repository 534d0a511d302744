// Windows announces sleep by a call on a thread of its own, and waits about two seconds for that to return.
#include <condition_variable>
#include <deque>
#include <mutex>

#include "common/base/error.hpp"
#include "common/os/api_windows.hpp"
#include "worker/idle/sensor/sensor.hpp"

namespace traygrid::idle {
namespace {

constexpr std::chrono::milliseconds longest_delay{1500};

// It is never destroyed, for Windows may call while the program ends.
struct Announcements {
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<bool> unread;
  bool is_awaited = false;
}& announcements = *new Announcements;

ULONG CALLBACK note(void* /*context*/, ULONG event, void* /*setting*/) {
  if (event != PBT_APMSUSPEND && event != PBT_APMRESUMEAUTOMATIC) return ERROR_SUCCESS;
  std::unique_lock lock(announcements.mutex);
  announcements.unread.push_back(event == PBT_APMSUSPEND);
  announcements.changed.notify_all();
  announcements.changed.wait_for(lock, longest_delay,
                                 [] { return announcements.unread.empty() && announcements.is_awaited; });
  return ERROR_SUCCESS;
}

// MinGW's headers lack these two, which are DEVICE_NOTIFY_CALLBACK and DEVICE_NOTIFY_SUBSCRIBE_PARAMETERS.
constexpr DWORD notify_by_callback = 2;
struct Subscription {
  decltype(&note) callback = note;
  void* context = nullptr;
};

}  // namespace

bool await_sleep_or_waking() {
  static Subscription subscription;
  static const auto registration = ::RegisterSuspendResumeNotification(&subscription, notify_by_callback);
  if (registration == nullptr) throw unavailable("Windows does not announce it");
  std::unique_lock lock(announcements.mutex);
  announcements.is_awaited = true;
  announcements.changed.notify_all();
  announcements.changed.wait(lock, [] { return !announcements.unread.empty(); });
  announcements.is_awaited = false;
  const bool falls_asleep = announcements.unread.front();
  announcements.unread.pop_front();
  return falls_asleep;
}

}  // namespace traygrid::idle
