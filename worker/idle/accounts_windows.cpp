#include "worker/idle/accounts_windows.hpp"

#include <sddl.h>

#include <array>
#include <cstdlib>

#include "common/base/error.hpp"
#include "common/os/security_windows.hpp"

namespace traygrid::idle {
namespace {

constexpr DWORD services_session = 0;

// Room for any fact about a token that names one SID.
template <typename Fact>
struct WithSid {
  Fact fact;
  std::array<BYTE, SECURITY_MAX_SID_SIZE> sid;
};

template <typename Fact>
bool ask(const Handle& token, TOKEN_INFORMATION_CLASS question, Fact& fact) {
  DWORD size = 0;
  return ::GetTokenInformation(token.get(), question, &fact, sizeof fact, &size) != 0;
}

// Empty if it cannot be told.
std::string sid_of(const Handle& token) {
  WithSid<TOKEN_USER> user{};
  char* text = nullptr;
  if (!ask(token, TokenUser, user) || !::ConvertSidToStringSidA(user.fact.User.Sid, &text)) return "";
  const std::unique_ptr<void, decltype(&::LocalFree)> owner(text, ::LocalFree);
  return text;
}

bool has_ordinary_integrity(const Handle& token) {
  WithSid<TOKEN_MANDATORY_LABEL> label{};
  return ask(token, TokenIntegrityLevel, label) &&
         *::GetSidSubAuthority(label.fact.Label.Sid, 0) >= SECURITY_MANDATORY_MEDIUM_RID;
}

bool is_administrator(const Handle& token) {
  std::array<BYTE, SECURITY_MAX_SID_SIZE> group{};
  DWORD size = group.size();
  BOOL member = FALSE;
  return ::CreateWellKnownSid(WinBuiltinAdministratorsSid, nullptr, group.data(), &size) &&
         ::CheckTokenMembership(token.get(), group.data(), &member) && member;
}

Handle token_on(HANDLE pipe) {
  Handle token;
  if (!::ImpersonateNamedPipeClient(pipe)) return {};
  ::OpenThreadToken(::GetCurrentThread(), TOKEN_QUERY, TRUE, token.receive());
  if (!::RevertToSelf()) std::abort();  // The thread must not go on as somebody else.
  return token;
}

}  // namespace

std::string account_of_session(DWORD session) { return fmt::format("session {}", session); }

std::optional<Caller> caller_on(HANDLE pipe) {
  const Handle token = token_on(pipe);
  const std::string sid = sid_of(token);
  DWORD session = services_session;
  if (sid.empty() || !has_ordinary_integrity(token) || !ask(token, TokenSessionId, session))
    return std::nullopt;
  return Caller{session == services_session ? sid : account_of_session(session),
                sid == own_sid() || is_administrator(token)};
}

}  // namespace traygrid::idle
