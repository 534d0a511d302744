// Who may open the files, pipes and events that we make.
#pragma once

#include <memory>
#include <string>

#include "common/os/api_windows.hpp"

namespace traygrid {

// The account that this process runs under, such as "S-1-5-21-...".
std::string own_sid();
// False also if the process cannot be asked.
bool runs_under_own_account(DWORD process_id);

// Security attributes from a text in the security descriptor definition language. Throws std::system_error.
class Security {
 public:
  explicit Security(const std::string& text);

  SECURITY_ATTRIBUTES* get() { return &attributes_; }

 private:
  std::unique_ptr<void, decltype(&::LocalFree)> descriptor_{nullptr, ::LocalFree};
  SECURITY_ATTRIBUTES attributes_{.nLength = sizeof attributes_};
};

// Admits this account alone, and none of its processes that run at low integrity, not even to read. Null,
// which stands for the default, if this process is one of those.
SECURITY_ATTRIBUTES* owner_only();

}  // namespace traygrid
