#pragma once

#include <filesystem>

namespace traygrid {

// A library loaded at run time. It is never unloaded: GPU drivers leave threads and exit handlers behind.
class SharedLibrary {
 public:
  // A bare file name is sought among the system's libraries. Throws `unavailable` with the reason.
  explicit SharedLibrary(const std::filesystem::path& file);

  // Null if there is no such function.
  template <typename Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  void* address_of(const char* name) const;

  void* handle_;
};

}  // namespace traygrid
