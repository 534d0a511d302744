#include "common/os/security_windows.hpp"

#include <sddl.h>

#include "common/base/error.hpp"

namespace traygrid {
namespace {

// The account or the integrity level of a process.
class TokenSid {
 public:
  explicit TokenSid(TOKEN_INFORMATION_CLASS kind, HANDLE process = ::GetCurrentProcess()) {
    Handle token;
    DWORD size = 0;
    check_call(::OpenProcessToken(process, TOKEN_QUERY, token.receive()) != 0 &&
                   ::GetTokenInformation(token.get(), kind, &answer_, sizeof answer_, &size) != 0,
               "cannot read this process's token");
  }

  PSID get() const { return answer_.head.Sid; }

 private:
  struct {
    SID_AND_ATTRIBUTES head;
    BYTE room[SECURITY_MAX_SID_SIZE];
  } answer_{};
};

bool has_low_integrity() {
  return *::GetSidSubAuthority(TokenSid(TokenIntegrityLevel).get(), 0) < SECURITY_MANDATORY_MEDIUM_RID;
}

}  // namespace

bool runs_under_own_account(DWORD process_id) {
  const Handle process(::OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, process_id));
  try {
    return process && ::EqualSid(TokenSid(TokenUser, process.get()).get(), TokenSid(TokenUser).get()) != 0;
  } catch (const std::system_error&) {
    return false;
  }
}

std::string own_sid() {
  wchar_t* text = nullptr;
  check_call(::ConvertSidToStringSidW(TokenSid(TokenUser).get(), &text) != 0, "cannot name this account");
  const std::unique_ptr<void, decltype(&::LocalFree)> owner(text, ::LocalFree);
  return narrow(text);
}

Security::Security(const std::string& text) {
  const BOOL read = ::ConvertStringSecurityDescriptorToSecurityDescriptorW(
      widen(text).c_str(), SDDL_REVISION_1, &attributes_.lpSecurityDescriptor, nullptr);
  check_call(read != 0, "cannot make a security descriptor");
  descriptor_.reset(attributes_.lpSecurityDescriptor);
}

SECURITY_ATTRIBUTES* owner_only() {
  if (has_low_integrity()) return nullptr;
  // Nothing inherited; all rights for the account and the system; no reading or writing from below "medium".
  static Security security(fmt::format("D:P(A;;GA;;;{})(A;;GA;;;SY)S:(ML;;NRNW;;;ME)", own_sid()));
  return security.get();
}

}  // namespace traygrid
