// What an AppContainer may open beyond the system's folders. Each function throws if the system refuses.
//
// A container opens only what both the account and one of its capabilities may open. A key is a made-up
// capability that stands for reading one place, or for writing to it, and that the place's access list names.
// The entry can stay there for good, since only a runner whose policy names the place gets the key.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/os/api_windows.hpp"
#include "worker/sandbox/policy.hpp"

namespace traygrid::sandbox {

using LocalMemory = std::unique_ptr<void, decltype(&::LocalFree)>;

// The security identifier that a text such as "S-1-15-3-1" stands for.
LocalMemory to_sid(const std::string& text);

// Opens the policy's places to their keys, shuts the hidden ones, and returns the keys.
std::vector<std::string> make_keys(const Policy& policy);

// A desktop that nobody sees, apart from the owner's windows and keyboard. It lasts as long as this process.
std::wstring make_desktop();

}  // namespace traygrid::sandbox
