// OpenCL 1.2, with errors as exceptions and handles that release themselves.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <memory>
#include <string>
#include <type_traits>

#include "common/base/error.hpp"

namespace traygrid::opencl {

inline void check(cl_int status, std::string_view function) {
  if (status == CL_SUCCESS) return;
  const bool full = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
  throw unavailable("OpenCL's {} failed{} (error {})", function, full ? ": out of memory" : "", status);
}

template <auto Function>
struct Release {
  void operator()(auto* handle) const { Function(handle); }
};

template <typename Pointer, auto ReleaseFunction>
using Handle = std::unique_ptr<std::remove_pointer_t<Pointer>, Release<ReleaseFunction>>;

// Calls one of the clCreate functions, whose last parameter receives the status.
template <typename Function, typename... Arguments>
auto create(std::string_view name, Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  auto* const handle = function(arguments..., &status);
  check(status, name);
  return handle;
}

// Calls one of the clGet...Info functions for a text.
template <typename Function, typename... Arguments>
std::string text_info(Function function, Arguments... arguments) {
  std::size_t size = 0;
  check(function(arguments..., 0, nullptr, &size), "query");
  std::string text(size, '\0');
  check(function(arguments..., size, text.data(), nullptr), "query");
  return text.substr(0, text.find('\0'));
}

template <typename Value>
Value device_info(cl_device_id device, cl_device_info what) {
  Value value{};
  check(clGetDeviceInfo(device, what, sizeof value, &value, nullptr), "clGetDeviceInfo");
  return value;
}

inline bool is_processor(cl_device_id device) {
  return (device_info<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
}

}  // namespace traygrid::opencl
