// NVIDIA's driver API, looked up at run time: a desktop has the driver at most, and never the toolkit.
#pragma once

#include <cuda.h>

#include "kernels/devices/gpu/shared_library.hpp"

namespace traygrid::cuda {

// What the operating system calls the driver's library.
const char* library_name();

// Loads and starts the driver, or throws `unavailable`. It must have succeeded before any other call.
void start();

void check(CUresult result, const char* function);

const SharedLibrary& library();

template <typename Function, typename... Arguments>
// NOLINTNEXTLINE(bugprone-exception-escape): `start` has loaded the library.
CUresult call(const char* symbol, Arguments... arguments) noexcept {
  auto* const function = library().find<Function>(symbol);
  return function != nullptr ? function(arguments...) : CUDA_ERROR_NOT_FOUND;
}

}  // namespace traygrid::cuda

// cuda.h defines names such as cuMemAlloc as macros for their newest versions, which we must look up.
#define CUDA_SYMBOL(function) #function
// Calls a function of the driver, and gives its result.
#define CUDA_TRY(function, ...) traygrid::cuda::call<decltype(function)>(CUDA_SYMBOL(function), __VA_ARGS__)
// The same, but throws `unavailable` if it fails.
#define CUDA_CALL(function, ...) traygrid::cuda::check(CUDA_TRY(function, __VA_ARGS__), #function)
