#include <doctest/doctest.h>

#include "master/scheduler/placement.hpp"

namespace traygrid::scheduler {
namespace {

// It has eight cores of 100 GFLOPS, a card, and a slow integrated GPU.
Offer desktop() {
  Offer offer;
  offer.profile.apps["fbp"] = 0;
  offer.profile.hardware = {.cpus = 8,
                            .gpus = {{"card", "c"}, {"integrated", "i", 0, "intel"}},
                            .paths = {{Backend::cuda, 0, "card", true, "c", 0, 5000},
                                      {Backend::opencl, 0, "integrated", true, "i", 0, 20},
                                      {Backend::openmp, 0, "processor", false, "", 0, 800}}};
  return offer;
}

TEST_CASE("an app takes the card, and then the cores rather than a slower GPU") {
  Terms job;
  job.app = "fbp";
  job.app_version = 0;
  job.execution = execution_of({.app = "fbp"});
  CHECK(place(job, desktop(), {8, 2}) == Resources{4, 1});
  CHECK(place(job, desktop(), {4, 1}) == Resources{4, 0});
  job.needs.backend = Backend::opencl;
  CHECK(place(job, desktop(), {8, 2}) == Resources{4, 1});
}

TEST_CASE("a command's GPUs are NVIDIA's unless it names another maker") {
  Terms job{.needs = {.gpus = 1}};
  CHECK(place(job, desktop(), {8, 2}));
  CHECK_FALSE(place(job, desktop(), {7, 1}));
  job.needs.gpu_maker = "amd";
  CHECK(unmet_need(job, desktop()) == "1 GPU made by amd (--gpu-maker chooses another)");
  job.needs.gpu_maker = "intel";
  CHECK(place(job, desktop(), {8, 2}));
}

}  // namespace
}  // namespace traygrid::scheduler
