#include <doctest/doctest.h>

#include <map>

#include "common/crypto/random.hpp"
#include "common/os/disk.hpp"
#include "worker/idle/sensor/load_linux.hpp"

namespace traygrid::idle {
namespace {

namespace fs = std::filesystem;

TEST_CASE("only the machine's own battery counts, and only off the mains") {
  const fs::path supplies = fs::temp_directory_path() / ("traygrid-" + random_token());
  const auto put = [&](const fs::path& file, const std::string& word) {
    fs::create_directories((supplies / file).parent_path());
    write_file(supplies / file, word + '\n');
  };
  CHECK_FALSE(is_on_battery(supplies));
  put("mouse/type", "Battery");
  put("mouse/scope", "Device");
  put("mouse/status", "Discharging");
  CHECK_FALSE(is_on_battery(supplies));
  put("BAT0/type", "Battery");
  put("BAT0/status", "Discharging");
  put("AC/type", "Mains");
  put("AC/online", "0");
  CHECK(is_on_battery(supplies));
  put("AC/online", "1");
  CHECK_FALSE(is_on_battery(supplies));
  fs::remove_all(supplies);
}

TEST_CASE("the processor's own sensor is believed before the board's, and no other part's") {
  const fs::path classes = fs::temp_directory_path() / ("traygrid-" + random_token());
  const auto put = [&](const fs::path& folder, const std::map<std::string, std::string>& files) {
    fs::create_directories(classes / folder);
    for (const auto& [name, word] : files) write_file(classes / folder / name, word + '\n');
  };
  put("hwmon/hwmon0", {{"name", "nvme"}, {"temp1_input", "99000"}});
  CHECK_FALSE(processor_celsius(classes));
  put("thermal/thermal_zone0", {{"type", "acpitz"}, {"temp", "27500"}});
  CHECK(processor_celsius(classes) == 27.5);
  put("hwmon/hwmon1",
      {{"name", "k10temp"}, {"temp1_input", "91000"}, {"temp2_label", "Tdie"}, {"temp2_input", "71000"}});
  CHECK(processor_celsius(classes) == 71);
  fs::remove_all(classes);
}

}  // namespace
}  // namespace traygrid::idle
