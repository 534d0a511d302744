#include <array>
#include <span>

#include "common/log.hpp"
#include "common/os/api_windows.hpp"
#include "common/os/host.hpp"
#include "worker/idle/sensor/load_windows.hpp"
#include "worker/idle/sensor/sensor.hpp"
#include "worker/idle/sessions_windows.hpp"
// It needs windows.h before it.
#include <pdh.h>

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

// Windows has this call since version 2004.
bool is_metered() {
  struct Hint {
    int level;
    int cost;
    std::array<BOOLEAN, 4> flags;
  } hint{};
  constexpr int least_metered_cost = 2;
  static HMODULE library = ::LoadLibraryExW(L"iphlpapi.dll", nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32);
  static void* const ask = reinterpret_cast<void*>(::GetProcAddress(library, "GetNetworkConnectivityHint"));
  return ask != nullptr && reinterpret_cast<LONG(WINAPI*)(Hint*)>(ask)(&hint) == 0 &&
         hint.cost >= least_metered_cost;
}

// The board's thermal zones are all that Windows shows without a driver. Many desktops have none.
class Thermometer {
 public:
  Thermometer() {
    if (::PdhOpenQueryW(nullptr, 0, &query_) == ERROR_SUCCESS)
      ::PdhAddEnglishCounterW(query_, LR"(\Thermal Zone Information(*)\Temperature)", 0, &counter_);
  }
  Thermometer(const Thermometer&) = delete;
  Thermometer& operator=(const Thermometer&) = delete;
  ~Thermometer() { ::PdhCloseQuery(query_); }

  std::optional<double> celsius() const {
    constexpr double kelvin_at_zero = 273.15;
    constexpr double most_believable = 130;
    std::array<PDH_FMT_COUNTERVALUE_ITEM_W, 256> zones{};  // Their names are put behind them.
    DWORD bytes = sizeof zones;
    DWORD count = 0;
    if (counter_ == nullptr || ::PdhCollectQueryData(query_) != ERROR_SUCCESS ||
        ::PdhGetFormattedCounterArrayW(counter_, PDH_FMT_DOUBLE, &bytes, &count, zones.data()) !=
            ERROR_SUCCESS)
      return std::nullopt;
    std::optional<double> hottest;
    for (const auto& zone : std::span(zones).first(count)) {
      const double celsius = zone.FmtValue.doubleValue - kelvin_at_zero;
      if (celsius > 0 && celsius < most_believable) hottest = std::max(hottest.value_or(0), celsius);
    }
    return hottest;
  }

 private:
  PDH_HQUERY query_ = nullptr;
  PDH_HCOUNTER counter_ = nullptr;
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
  return [sleep = std::make_shared<SleepLock>(), thermometer = std::make_shared<Thermometer>(),
          sampler = LoadSampler(), meter = LoadMeter()](const Question& question) mutable {
    MachineReadings readings{
        .on_battery = is_on_battery(), .celsius = thermometer->celsius(), .is_metered = is_metered()};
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
