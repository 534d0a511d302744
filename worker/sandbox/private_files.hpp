// A sandbox shows the system's folders, but its packs have the owner's account, which may be allowed more
// there than others are. The kernel cannot take that away without a privilege, so such files are looked for.
#pragma once

#include <string>
#include <vector>

namespace traygrid::sandbox {

// What this account can open in those folders and others cannot, and all sockets, pipes and devices there.
// The first call goes through all of them. Later ones take up to 1 % of a core to keep up with changes: they
// look at small trees at once, and have large ones looked at in the background. Any thread may call.
std::vector<std::string> private_system_files();

}  // namespace traygrid::sandbox
