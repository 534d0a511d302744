#include "worker/idle/sessions_windows.hpp"

#include <set>
#include <span>

#include "worker/idle/accounts_windows.hpp"
// It needs windows.h before it.
#include <wtsapi32.h>

namespace traygrid::idle {
namespace {

constexpr DWORD no_session = 0xFFFFFFFF;

// MinGW's header lacks WTSSessionInfoEx and its answer, WTSINFOEXW, of which this is the start.
constexpr auto session_facts = static_cast<WTS_INFO_CLASS>(25);
constexpr LONG locked_flag = 0;
struct SessionFacts {
  DWORD level;
  alignas(LARGE_INTEGER) ULONG session;
  WTS_CONNECTSTATE_CLASS state;
  LONG flags;
};

template <typename Value>
using Answer = std::unique_ptr<Value, decltype(&::WTSFreeMemory)>;

template <typename Value>
Answer<Value> ask(DWORD session, WTS_INFO_CLASS question) {
  wchar_t* answer = nullptr;
  DWORD bytes = 0;
  ::WTSQuerySessionInformationW(WTS_CURRENT_SERVER_HANDLE, session, question, &answer, &bytes);
  return {reinterpret_cast<Value*>(answer), ::WTSFreeMemory};
}

bool is_locked(DWORD session) {
  const auto facts = ask<SessionFacts>(session, session_facts);
  return facts && facts->level == 1 && facts->flags == locked_flag;
}

// The list leaves out what this account may not see, so the screen's own session is added to it.
std::optional<std::set<DWORD>> sessions_with_screens() {
  WTS_SESSION_INFOW* list = nullptr;
  DWORD count = 0;
  if (!::WTSEnumerateSessionsW(WTS_CURRENT_SERVER_HANDLE, 0, 1, &list, &count)) return std::nullopt;
  const Answer<WTS_SESSION_INFOW> owner(list, ::WTSFreeMemory);
  std::set<DWORD> sessions{::WTSGetActiveConsoleSessionId()};
  for (const WTS_SESSION_INFOW& session : std::span(list, count)) {
    if (session.State == WTSActive) sessions.insert(session.SessionId);
  }
  sessions.erase(no_session);
  return sessions;
}

}  // namespace

void read_sessions(MachineReadings& readings) {
  const auto sessions = sessions_with_screens();
  if (!sessions) {
    readings.sessions_problem = "Windows does not say who is logged in (" + error_text() + ')';
    return;
  }
  for (const DWORD session : *sessions) {
    const auto user = ask<wchar_t>(session, WTSUserName);
    if (user && *user == L'\0') continue;  // The log-in screen. With no answer, somebody may be there.
    readings.sessions.push_back(
        {.account = account_of_session(session),
         .graphical = true,
         .idle = is_locked(session) ? std::optional(idle_when_locked) : std::nullopt});
  }
}

bool is_own_session_locked() { return is_locked(WTS_CURRENT_SESSION); }

}  // namespace traygrid::idle
