#include "worker/sandbox/token_windows.hpp"

#include <aclapi.h>
#include <sddl.h>

#include <algorithm>

#include "common/base/error.hpp"
#include "common/base/program_folder.hpp"
#include "common/crypto/sha256.hpp"
#include "common/os/entries.hpp"
#include "common/os/security_windows.hpp"

namespace traygrid::sandbox {
namespace {

namespace fs = std::filesystem;
using Local = std::unique_ptr<void, decltype(&::LocalFree)>;

constexpr DWORD reading = FILE_GENERIC_READ | FILE_EXECUTE;
constexpr DWORD writing = reading | FILE_GENERIC_WRITE | DELETE;
constexpr DWORD using_windows =
    WINSTA_READATTRIBUTES | WINSTA_ACCESSGLOBALATOMS | WINSTA_EXITWINDOWS | READ_CONTROL;

// Under the null authority, which has no accounts.
std::string key_named(const std::string& name) {
  constexpr std::size_t parts = 4;
  constexpr std::size_t digits = 8;
  const std::string hash = sha256(name);
  std::string key = "S-1-0";
  for (std::size_t i = 0; i < parts; ++i)
    key += fmt::format("-{}", std::stoul(hash.substr(i * digits, digits), nullptr, 16));
  return key;
}

std::string key_to(const fs::path& place, DWORD rights) {
  return key_named(fmt::format("{} {}", rights, real_path(place).string()));
}

std::string key_of_every_pack() { return key_named("traygrid"); }

Local to_sid(const std::string& text) {
  PSID sid = nullptr;
  check_call(::ConvertStringSidToSidW(widen(text).c_str(), &sid) != 0, "cannot make a security identifier");
  return {sid, ::LocalFree};
}

// Keepers that start together would undo each other's entries, or run before one has reached every file.
class Turn {
 public:
  Turn() { ::WaitForSingleObject(mutex_.get(), INFINITE); }
  ~Turn() { ::ReleaseMutex(mutex_.get()); }

 private:
  Handle mutex_{::CreateMutexW(nullptr, FALSE, LR"(Local\traygrid-access-lists)")};
};

bool names(PACL list, PSID sid) {
  void* entry = nullptr;
  for (DWORD i = 0; ::GetAce(list, i, &entry) != 0; ++i) {
    if (::EqualSid(&static_cast<ACCESS_ALLOWED_ACE*>(entry)->SidStart, sid) != 0) return true;
  }
  return false;
}

// Says whether the entry is new. A folder passes it on to all that is in it, which may take a while.
bool add_entry(HANDLE object, SE_OBJECT_TYPE type, const std::string& key, ACCESS_MODE mode, DWORD rights) {
  const Local sid = to_sid(key);
  PACL list = nullptr;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  if (::GetSecurityInfo(object, type, DACL_SECURITY_INFORMATION, nullptr, nullptr, &list, nullptr,
                        &descriptor) != ERROR_SUCCESS)
    return false;
  const Local old_memory(descriptor, ::LocalFree);
  if (list == nullptr || names(list, sid.get())) return false;
  EXPLICIT_ACCESS_W entry{rights, mode,
                          type == SE_FILE_OBJECT ? DWORD{SUB_CONTAINERS_AND_OBJECTS_INHERIT} : 0};
  ::BuildTrusteeWithSidW(&entry.Trustee, sid.get());
  if (::SetEntriesInAclW(1, &entry, list, &list) != ERROR_SUCCESS) return false;
  const Local new_memory(list, ::LocalFree);
  return ::SetSecurityInfo(object, type, DACL_SECURITY_INFORMATION, nullptr, nullptr, list, nullptr) ==
         ERROR_SUCCESS;
}

// A file server's lists are not ours to change. Nor are those of others' folders, which stay as they are.
bool add_entry(const fs::path& place, const std::string& key, ACCESS_MODE mode, DWORD rights) {
  if (real_path(place).native().starts_with(LR"(\\?\UNC\)")) return false;
  const Handle object =
      open_existing(place, READ_CONTROL | WRITE_DAC | FILE_LIST_DIRECTORY | FILE_READ_ATTRIBUTES);
  return object && add_entry(object.get(), SE_FILE_OBJECT, key, mode, rights);
}

void admit_low_integrity(const fs::path& place) {
  Security label("S:(ML;OICI;NW;;;LW)");
  PACL list = nullptr;
  BOOL ignored = FALSE;
  ::GetSecurityDescriptorSacl(label.get()->lpSecurityDescriptor, &ignored, &list, &ignored);
  ::SetNamedSecurityInfoW(std::wstring(place.native()).data(), SE_FILE_OBJECT, LABEL_SECURITY_INFORMATION,
                          nullptr, nullptr, nullptr, list);
}

std::string open_up(const fs::path& place, DWORD rights) {
  std::string key = key_to(place, rights);
  if (add_entry(place, key, GRANT_ACCESS, rights) && rights == writing) admit_low_integrity(place);
  return key;
}

// The entries of the nearest folder come first. So a hidden folder stays shut within a share, and a pack's
// own is open within a hidden one.
std::vector<std::string> make_keys(const Policy& policy) {
  const Turn turn;
  for (const std::string& place : policy.hidden)
    add_entry(place, key_of_every_pack(), DENY_ACCESS, FILE_ALL_ACCESS);
  std::vector<std::string> keys{key_of_every_pack(), open_up(program_folder(), reading),
                                open_up(policy.folder, reading), open_up(policy.temporary_folder(), writing)};
  for (const std::string& place : policy.readable) keys.push_back(open_up(place, reading));
  for (const std::string& place : policy.writable) keys.push_back(open_up(place, writing));
  return keys;
}

// Programs need it to make named events and the like.
void add_logon_session(HANDLE token, std::vector<std::string>& keys) {
  DWORD size = 0;
  ::GetTokenInformation(token, TokenGroups, nullptr, 0, &size);
  std::vector<std::byte> memory(size);
  check_call(::GetTokenInformation(token, TokenGroups, memory.data(), size, &size) != 0,
             "cannot read this process's token");
  const auto* groups = reinterpret_cast<TOKEN_GROUPS*>(memory.data());
  for (const SID_AND_ATTRIBUTES& group : std::span(&groups->Groups[0], groups->GroupCount)) {
    wchar_t* text = nullptr;
    if ((group.Attributes & SE_GROUP_LOGON_ID) == 0 || ::ConvertSidToStringSidW(group.Sid, &text) == 0)
      continue;
    const Local owner(text, ::LocalFree);
    keys.push_back(narrow(text));
  }
}

Handle restrict_to(std::vector<std::string> keys) {
  Handle ours;
  check_call(::OpenProcessToken(::GetCurrentProcess(), TOKEN_ALL_ACCESS, ours.receive()) != 0,
             "cannot open this process's token");
  add_logon_session(ours.get(), keys);
  keys.insert(keys.end(), {"WD", "BU", "RC"});  // Everyone, users and restricted code: the system's folders.
  std::vector<Local> owners;
  std::vector<SID_AND_ATTRIBUTES> sids;
  sids.reserve(keys.size());
  for (const std::string& key : keys) sids.push_back({owners.emplace_back(to_sid(key)).get()});
  Handle token;
  check_call(::CreateRestrictedToken(ours.get(), DISABLE_MAX_PRIVILEGE | LUA_TOKEN, 0, nullptr, 0, nullptr,
                                     sids.size(), sids.data(), token.receive()) != 0,
             "cannot restrict a token");
  return token;
}

// Its processes, and what they make outside the file system, are open to its own runner and to no other.
void keep_apart(const Handle& token, const std::string& own_key) {
  Security security(fmt::format("D:(A;;GA;;;{})(A;;GA;;;SY)(A;;GA;;;{})", own_sid(), own_key));
  PSECURITY_DESCRIPTOR descriptor = security.get()->lpSecurityDescriptor;
  TOKEN_DEFAULT_DACL usual{};
  BOOL ignored = FALSE;
  check_call(::GetSecurityDescriptorDacl(descriptor, &ignored, &usual.DefaultDacl, &ignored) != 0 &&
                 ::SetTokenInformation(token.get(), TokenDefaultDacl, &usual, sizeof usual) != 0 &&
                 ::SetKernelObjectSecurity(token.get(), DACL_SECURITY_INFORMATION, descriptor) != 0,
             "cannot give a token its access list");
}

void lower_integrity(const Handle& token) {
  const Local low = to_sid("S-1-16-4096");
  TOKEN_MANDATORY_LABEL label{{low.get(), SE_GROUP_INTEGRITY}};
  check_call(::SetTokenInformation(token.get(), TokenIntegrityLevel, &label,
                                   sizeof label + ::GetLengthSid(low.get())) != 0,
             "cannot lower a token's integrity");
}

}  // namespace

Handle make_token(const Policy& policy) {
  Handle token = restrict_to(make_keys(policy));
  keep_apart(token, key_to(policy.temporary_folder(), writing));
  lower_integrity(token);
  return token;
}

// A worker that starts at boot has a window station that admits only its account.
std::wstring make_desktop() {
  constexpr const wchar_t* name = L"traygrid-packs";
  const Turn turn;
  add_entry(::GetProcessWindowStation(), SE_WINDOW_OBJECT, key_of_every_pack(), GRANT_ACCESS, using_windows);
  constexpr DWORD all_but_showing = DESKTOP_READOBJECTS | DESKTOP_WRITEOBJECTS | DESKTOP_CREATEWINDOW |
                                    DESKTOP_CREATEMENU | DESKTOP_ENUMERATE | READ_CONTROL;
  Security security(fmt::format("D:(A;;GA;;;{})(A;;GA;;;SY)(A;;{:#x};;;{})S:(ML;;NW;;;LW)", own_sid(),
                                all_but_showing, key_of_every_pack()));
  check_call(::CreateDesktopW(name, nullptr, nullptr, 0, all_but_showing, security.get()) != nullptr,
             "cannot make a desktop");
  return name;
}

}  // namespace traygrid::sandbox
