// A folder with Traygrid in it: bin/, lib/traygrid/ and share/traygrid/. The build folder, a package, the
// tarball and a downloaded release are all laid out so.
#pragma once

#include <filesystem>

#include "common/release/manifest.hpp"

namespace traygrid::release {

// Such as linux-x86_64.
std::string own_platform();
// The system that its programs are for, with this machine's processor.
std::string platform_of(const std::filesystem::path& installation);
std::filesystem::path own_installation();

// From share/traygrid/version. Throws if there is none.
std::string version_of(const std::filesystem::path& installation);
// The running program's: its installation's when first asked, or else the one that it was compiled as.
const std::string& own_version();

// The names of the files that a worker needs, which is all but the master and the command line.
std::vector<std::string> worker_files(const std::filesystem::path& installation);
Entry describe_file(const std::filesystem::path& installation, const std::string& name);

}  // namespace traygrid::release
