#include <dlfcn.h>

#include "common/base/error.hpp"
#include "kernels/devices/gpu/shared_library.hpp"

namespace traygrid {

SharedLibrary::SharedLibrary(const std::filesystem::path& file)
    : handle_(dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) throw unavailable("{}", dlerror());
}

void* SharedLibrary::address_of(const char* name) const { return dlsym(handle_, name); }

}  // namespace traygrid
