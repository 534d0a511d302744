#include <doctest/doctest.h>

#include "worker/agent/core/seating.hpp"
#include "worker/hardware/detect.hpp"

namespace traygrid {
namespace {

// OpenCL's first device is the processor, and by a hair it timed the big card faster than CUDA did.
Hardware workstation() {
  Hardware hardware{.cpus = 8,
                    .paths = {{Backend::cuda, 0, "small", true, "uuid-s", 0, 100},
                              {Backend::cuda, 1, "big", true, "uuid-b", 0, 900},
                              {Backend::opencl, 0, "processor", false, "", 0, 50},
                              {Backend::opencl, 1, "big", true, "uuid-b", 0, 901},
                              {Backend::opencl, 2, "broken", true, "uuid-x", 0, 0, "wrong answer"},
                              {Backend::openmp, 0, "processor", false, "", 0, 40},
                              {Backend::serial, 0, "processor", false, "", 0, 5}}};
  hardware::rank_devices(hardware);
  return hardware;
}

std::string chosen(Resources share, const std::set<std::string>& taken = {},
                   std::optional<Backend> forced = {}) {
  const auto seat = agent::choose_seat(workstation(), taken, {.app = "fbp", .needs = {.backend = forced}},
                                       {.resources = share});
  return seat ? fmt::format("{} {}", to_string(*seat->backend), seat->ordinal) : "none";
}

TEST_CASE("a card that two back ends see counts once, and a broken one not at all") {
  const Hardware hardware = workstation();
  REQUIRE(hardware.gpus.size() == 2);
  CHECK(hardware.gpus[0].name == "big");
  CHECK(hardware.gpus[1].name == "small");
}

TEST_CASE("a pack gets the fastest free card, through CUDA") {
  CHECK(chosen({4, 1}) == "cuda 1");
  CHECK(chosen({4, 1}, {"uuid-b"}) == "cuda 0");
  CHECK(chosen({4, 1}, {"uuid-b", "uuid-s"}) == "none");
}

TEST_CASE("without a card, a pack runs on our own CPU code unless it asks for OpenCL") {
  CHECK(chosen({4, 0}) == "openmp 0");
  CHECK(chosen({1, 0}) == "serial 0");
  CHECK(chosen({4, 0}, {}, Backend::opencl) == "opencl 0");
  CHECK(chosen({4, 1}, {}, Backend::opencl) == "opencl 1");
}

TEST_CASE("commands get cards of their own") {
  const auto seat = agent::choose_seat(workstation(), {"uuid-b"}, {.app = "command"}, {.resources = {1, 1}});
  CHECK(seat.value().gpus == std::vector<std::string>{"uuid-s"});
}

TEST_CASE("a pack that has failed on a path takes the next, and so do all once a second has") {
  agent::PathFailures failures;
  const auto seat_for = [&](std::int64_t index) {
    return failures.choose_seat(workstation(), {}, {.app = "fbp"}, {.index = index, .resources = {4, 1}})
        .value();
  };
  const auto fail = [&](std::int64_t index) {
    const runner::Seat seat = seat_for(index);
    failures.note_failure(seat, {.index = index});
    return fmt::format("{} {}", to_string(seat.backend.value()), seat.ordinal);
  };
  CHECK(std::vector{fail(1), fail(1), fail(1)} == std::vector<std::string>{"cuda 1", "opencl 1", "cuda 0"});
  CHECK(seat_for(1).backend == Backend::openmp);
  CHECK(fail(2) == "cuda 1");
  CHECK(seat_for(3).backend == Backend::opencl);
}

}  // namespace
}  // namespace traygrid
