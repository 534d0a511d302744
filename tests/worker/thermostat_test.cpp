#include "worker/idle/thermostat.hpp"

#include <doctest/doctest.h>

namespace traygrid::idle {
namespace {

using namespace std::chrono_literals;

// Eight cores, each of which warms the processor by so many degrees.
struct Machine {
  double idle_celsius = 40;
  double degrees_a_core = 7;
  bool has_work = true;
  std::optional<int> limit = 80;
  Thermostat thermostat;
  Thermostat::Time now{1h};

  int cores() const { return has_work ? 8 - thermostat.cores_shed() : 0; }

  // Returns how often the number of cores has changed.
  int run(std::chrono::seconds time) {
    int changes = 0;
    for (const auto end = now + time; now < end; now += 500ms) {
      const int before = cores();
      thermostat.note(now, idle_celsius + degrees_a_core * cores(), limit, 8, cores() > 0);
      changes += cores() != before ? 1 : 0;
    }
    return changes;
  }
};

TEST_CASE_FIXTURE(Machine, "a hot processor sheds cores within a minute, and then keeps the rest") {
  run(1min);
  CHECK(cores() == 5);
  CHECK(run(1h) == 0);
}

TEST_CASE_FIXTURE(Machine, "cores come back when it is cooler, and at once when the limit is lifted") {
  run(1min);
  SUBCASE("cooler") {
    idle_celsius = 15;
    run(5min);
  }
  SUBCASE("lifted") {
    limit.reset();
    run(1s);
  }
  CHECK(cores() == 8);
}

TEST_CASE_FIXTURE(Machine, "a processor that even one core overheats computes in turns") {
  degrees_a_core = 45;
  run(2min);
  CHECK(run(10min) > 4);
  CHECK(cores() <= 1);
}

TEST_CASE_FIXTURE(Machine, "heat that packs have not made costs them no cores") {
  has_work = false;
  idle_celsius = 95;
  run(10min);
  CHECK(thermostat.cores_shed() == 0);
}

}  // namespace
}  // namespace traygrid::idle
