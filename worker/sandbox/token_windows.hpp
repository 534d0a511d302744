// The parts of which Windows' sandbox is made. Each throws if the system refuses.
//
// A restricted token opens only what both the account and one of the token's keys may open. A key is a
// made-up identity that stands for reading one place, or for writing to it, and that the place's access list
// names. The entry can stay there for good, since only a runner whose policy names the place gets the key.
#pragma once

#include <string>
#include <vector>

#include "common/os/api_windows.hpp"
#include "worker/sandbox/policy.hpp"

namespace traygrid::sandbox {

// Opens the policy's places to their keys, shuts the hidden ones, and returns a token of low integrity that
// has those keys and no privilege.
Handle make_token(const Policy& policy);

// A desktop that nobody sees, apart from the owner's windows and keyboard. It lasts as long as this process.
std::wstring make_desktop();

}  // namespace traygrid::sandbox
