#include "common/base/error.hpp"
#include "common/os/api_windows.hpp"
#include "kernels/devices/gpu/shared_library.hpp"

namespace traygrid {
namespace {

// Neither the library nor what it needs is ever sought in the current folder or along PATH.
HMODULE load(std::filesystem::path file) {
  if (!file.has_parent_path()) return ::LoadLibraryExW(file.c_str(), nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32);
  file = std::filesystem::absolute(file).make_preferred();
  return ::LoadLibraryExW(file.c_str(), nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
}

}  // namespace

SharedLibrary::SharedLibrary(const std::filesystem::path& file) : handle_(load(file)) {
  if (handle_ != nullptr) return;
  const DWORD error = ::GetLastError();
  const bool lacks_another = error == ERROR_MOD_NOT_FOUND && std::filesystem::exists(file);
  throw unavailable("{}: {}", file.filename().string(),
                    lacks_another ? "a DLL that it needs is missing" : error_text(error));
}

void* SharedLibrary::address_of(const char* name) const {
  return reinterpret_cast<void*>(::GetProcAddress(static_cast<HMODULE>(handle_), name));
}

}  // namespace traygrid
