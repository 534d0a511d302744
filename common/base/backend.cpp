#include "common/base/backend.hpp"

#include "common/base/error.hpp"

namespace traygrid {

std::string_view to_string(Backend backend) {
  constexpr std::array names{"cuda", "opencl", "openmp", "serial"};
  return names.at(static_cast<std::size_t>(backend));
}

Backend parse_backend(std::string_view name) {
  for (Backend backend : all_backends) {
    if (to_string(backend) == name) return backend;
  }
  throw bad_input("there is no back end '{}': choose cuda, opencl, openmp or serial", name);
}

}  // namespace traygrid
