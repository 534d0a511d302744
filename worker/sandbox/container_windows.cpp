#include "worker/sandbox/container_windows.hpp"

#include <sddl.h>
#include <userenv.h>

#include "common/base/error.hpp"
#include "common/crypto/sha256.hpp"
#include "common/os/security_windows.hpp"
#include "worker/sandbox/job_windows.hpp"
#include "worker/sandbox/sandbox.hpp"

namespace traygrid::sandbox {
namespace {

// internetClient, internetClientServer and privateNetworkClientServer.
constexpr std::array network_capabilities{"S-1-15-3-1", "S-1-15-3-2", "S-1-15-3-3"};

}  // namespace

Container::Container(const Policy& policy) {
  std::vector<std::string> keys = make_keys(policy);
  if (policy.network) keys.insert(keys.end(), network_capabilities.begin(), network_capabilities.end());
  for (const std::string& key : keys)
    enabled_keys_.push_back({keys_.emplace_back(to_sid(key)).get(), SE_GROUP_ENABLED});
  take_free_name();
  create();
  capabilities_ = {sid_.get(), enabled_keys_.data(), static_cast<DWORD>(enabled_keys_.size())};
}

// No two runners share a container, or their packs could open each other's processes. But names are used
// again, so that the containers of keepers that were killed do not pile up.
void Container::take_free_name() {
  constexpr std::size_t account_digits = 12;
  constexpr int most_containers = 10'000;
  const std::string account = sha256(own_sid()).substr(0, account_digits);
  for (int number = 1; !claim_; ++number) {
    check_call(number <= most_containers, "cannot name an AppContainer");
    const std::string name = fmt::format("traygrid.{}.{}", account, number);
    claim_ = claim_name(name);
    name_ = widen(name);
  }
}

// One that is there already may hold what another job has left.
void Container::create() {
  if (!caveat().empty()) return;
  PSID sid = nullptr;
  const auto make = [&] {
    return ::CreateAppContainerProfile(name_.c_str(), L"Traygrid", L"Runs packs for the grid", nullptr, 0,
                                       &sid);
  };
  HRESULT result = make();
  if (result == HRESULT_FROM_WIN32(ERROR_ALREADY_EXISTS)) {
    ::DeleteAppContainerProfile(name_.c_str());
    result = make();
  }
  if (FAILED(result)) throw unavailable("cannot make an AppContainer: {}", error_text(result));
  sid_.reset(sid);
}

std::string Container::identity() const {
  wchar_t* text = nullptr;
  if (!sid_ || ::ConvertSidToStringSidW(sid_.get(), &text) == 0) return {};
  const LocalMemory owner(text, ::LocalFree);
  return narrow(text);
}

void Container::remove() {
  if (sid_) ::DeleteAppContainerProfile(name_.c_str());
  sid_.reset();
}

}  // namespace traygrid::sandbox
