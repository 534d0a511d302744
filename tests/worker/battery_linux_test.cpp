#include <doctest/doctest.h>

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

}  // namespace
}  // namespace traygrid::idle
