#include "kernels/devices/device.hpp"

#include <doctest/doctest.h>

#include <algorithm>

#include "common/base/error.hpp"
#include "kernels/devices/gpu/module.hpp"
#include "kernels/devices/probe.hpp"

namespace traygrid {
namespace {

// A card whose memory loses all that is written to it.
class BrokenGpu final : public Gpu {
 public:
  BrokenGpu() : Gpu({.memory_bytes = 1 << 24, .buffer_bytes = 1 << 22, .group_threads = 64}, 1) {}
  Backend backend() const override { return Backend::opencl; }
  std::unique_ptr<GpuProgram> load(const GpuCode& /*code*/) override { return std::make_unique<Program>(); }

 private:
  struct Buffer final : GpuBuffer {
    void write(std::size_t /*offset_bytes*/, std::span<const std::byte> /*bytes*/) override {}
    void write_aside(std::size_t /*offset_bytes*/, std::span<const std::byte> /*bytes*/) override {}
    void read(std::size_t /*offset_bytes*/, std::span<std::byte> bytes) override {
      std::ranges::fill(bytes, std::byte{});
    }
  };
  struct Kernel final : GpuKernel {
    Kernel() : GpuKernel(false) {}
    int max_group_threads() const override { return 48; }
    void enqueue(const GpuSlice& /*slice*/, std::span<const GpuArgument> /*arguments*/) override {}
    GpuSeconds run_timed(const GpuSlice& /*slice*/, std::span<const GpuArgument> /*arguments*/) override {
      return {};
    }
  };
  struct Program final : GpuProgram {
    std::unique_ptr<GpuKernel> kernel(const std::string& /*name*/) override {
      return std::make_unique<Kernel>();
    }
  };

  std::unique_ptr<GpuBuffer> make_buffer(std::size_t /*bytes*/) override {
    return std::make_unique<Buffer>();
  }
};

}  // namespace

TEST_CASE("every back end either works or says why not") {
  for (const Backend backend : all_backends) {
    const auto paths = survey(backend, 2);
    REQUIRE(!paths.empty());
    for (const ComputePath& path : paths) {
      CHECK(path.backend == backend);
      CHECK(path.usable() == (path.gflops > 0));
    }
  }
}

TEST_CASE("a device that computes wrongly fails the probe") {
  BrokenGpu gpu;
  CHECK_THROWS_WITH_AS(probe(gpu), doctest::Contains("computed 0 where 3 is right"), Error);
}

TEST_CASE("a GPU keeps to its limits, which can be lowered but not raised") {
  BrokenGpu gpu;
  const auto kernel = gpu.load({})->kernel("any");
  CHECK(gpu.max_group_threads(*kernel) == 32);
  gpu.restrict_to({.memory_bytes = 1 << 30, .buffer_bytes = 1000, .group_threads = 16});
  CHECK(gpu.limits().memory_bytes == 1 << 24);
  CHECK(gpu.max_group_threads(*kernel) == 16);
  CHECK_NOTHROW(gpu.allocate(1000));
  CHECK_THROWS_WITH_AS(gpu.allocate(1001), doctest::Contains("1001 bytes"), Error);
}

TEST_CASE("modules are sought beside the program, wherever it is run from") {
  const auto file = gpu_module_file(Backend::opencl);
  CHECK(file.is_absolute());
  CHECK_NOTHROW(load_gpu_module(file));
}

TEST_CASE("a module that is missing, damaged or stale is refused with the reason") {
  CHECK_THROWS_WITH_AS(load_gpu_module("/nowhere/cuda.so"), doctest::Contains("/nowhere/cuda.so is missing"),
                       Error);
  CHECK_THROWS_WITH_AS(load_gpu_module(std::filesystem::absolute("CMakeLists.txt")),
                       doctest::Contains("cannot be loaded"), Error);
  CHECK_THROWS_WITH_AS(load_gpu_module(STALE_MODULE), doctest::Contains("this version"), Error);
}

TEST_CASE("a card's identity reads as nvidia-smi writes it") {
  CHECK(gpu_identity({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 255}) ==
        "GPU-00010203-0405-0607-0809-0a0b0c0d0eff");
}

}  // namespace traygrid
