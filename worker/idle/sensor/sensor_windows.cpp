#include "common/log.hpp"
#include "common/os/api_windows.hpp"
#include "common/os/host.hpp"
#include "worker/idle/sensor/load_windows.hpp"
#include "worker/idle/sensor/sensor.hpp"
#include "worker/idle/sessions_windows.hpp"

namespace traygrid::idle {
namespace {

bool is_on_battery() {
  SYSTEM_POWER_STATUS power{};
  return ::GetSystemPowerStatus(&power) && power.ACLineStatus == AC_LINE_OFFLINE;
}

// The screen dims and locks as usual. `powercfg /requests` lists the reason.
class SleepLock {
 public:
  void hold(bool wanted) {
    if (!wanted) request_.reset();
    if (!wanted || request_) return;
    std::wstring text = L"Traygrid is computing for the grid";
    REASON_CONTEXT reason{POWER_REQUEST_CONTEXT_VERSION, POWER_REQUEST_CONTEXT_SIMPLE_STRING};
    reason.Reason.SimpleReasonString = text.data();
    const Handle& request = request_.emplace(::PowerCreateRequest(&reason));
    const bool held = request && ::PowerSetRequest(request.get(), PowerRequestSystemRequired) &&
                      ::PowerSetRequest(request.get(), PowerRequestExecutionRequired);
    if (!held && !std::exchange(warned_, true))
      log::warn("cannot hold off sleep while computing: {}", error_text());
  }

 private:
  std::optional<Handle> request_;  // Holds no handle if the request was refused.
  bool warned_ = false;
};

// Older drivers keep it in a folder of their own.
HMODULE load_nvml() {
  HMODULE library = ::LoadLibraryExW(L"nvml.dll", nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32);
  const auto programs = environment_variable("ProgramW6432");
  if (library != nullptr || !programs) return library;
  return ::LoadLibraryExW(widen(*programs + R"(\NVIDIA Corporation\NVSMI\nvml.dll)").c_str(), nullptr,
                          LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_SYSTEM32);
}

}  // namespace

std::function<MachineReadings(const Question&)> make_machine_sensor() {
  return [sleep = std::make_shared<SleepLock>(), sampler = LoadSampler(),
          meter = LoadMeter()](const Question& question) mutable {
    MachineReadings readings{.on_battery = is_on_battery()};
    read_sessions(readings);
    meter.read(sampler.sample(), readings);
    sleep->hold(question.keep_awake && !readings.on_battery);
    return readings;
  };
}

void* find_in_nvml(const char* function) {
  static HMODULE library = load_nvml();
  return library != nullptr ? reinterpret_cast<void*>(::GetProcAddress(library, function)) : nullptr;
}

}  // namespace traygrid::idle
