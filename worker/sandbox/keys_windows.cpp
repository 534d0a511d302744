#include "worker/sandbox/keys_windows.hpp"

#include <aclapi.h>
#include <sddl.h>

#include <algorithm>
#include <functional>
#include <optional>

#include "common/base/error.hpp"
#include "common/base/program_folder.hpp"
#include "common/crypto/sha256.hpp"
#include "common/os/entries.hpp"
#include "common/os/security_windows.hpp"

namespace traygrid::sandbox {
namespace {

namespace fs = std::filesystem;

constexpr DWORD reading = FILE_GENERIC_READ | FILE_EXECUTE;
constexpr DWORD writing = reading | FILE_GENERIC_WRITE | DELETE;
constexpr DWORD using_windows =
    WINSTA_READATTRIBUTES | WINSTA_ACCESSGLOBALATOMS | WINSTA_EXITWINDOWS | READ_CONTROL;

// It has the form of the capabilities that Windows derives from names.
std::string key_named(const std::string& name) {
  constexpr std::size_t parts = 8;
  constexpr std::size_t digits = 8;
  const std::string hash = sha256(name);
  std::string key = "S-1-15-3-1024";
  for (std::size_t i = 0; i < parts; ++i)
    key += fmt::format("-{}", std::stoul(hash.substr(i * digits, digits), nullptr, 16));
  return key;
}

std::string key_to(const fs::path& place, DWORD rights) {
  return key_named(fmt::format("{} {}", rights, real_path(place).string()));
}

std::string key_of_every_pack() { return key_named("traygrid"); }

// Keepers that start together would undo each other's entries, or run before one has reached every file.
class Turn {
 public:
  Turn() { ::WaitForSingleObject(mutex_.get(), INFINITE); }
  ~Turn() { ::ReleaseMutex(mutex_.get()); }

 private:
  Handle mutex_{::CreateMutexW(nullptr, FALSE, LR"(Local\traygrid-access-lists)")};
};

// The access list of a file, a folder or a window station.
class AccessList {
 public:
  AccessList(HANDLE object, SE_OBJECT_TYPE type) : object_(object), type_(type) {
    PSECURITY_DESCRIPTOR descriptor = nullptr;
    if (::GetSecurityInfo(object, type, DACL_SECURITY_INFORMATION, nullptr, nullptr, &list_, nullptr,
                          &descriptor) != ERROR_SUCCESS)
      list_ = nullptr;
    memory_.reset(descriptor);
  }

  // A folder passes the entry on to all that is in it, which may take a while.
  void admit(const std::string& key, DWORD rights) {
    const LocalMemory sid = to_sid(key);
    if (list_ == nullptr || find([&](PSID named) { return ::EqualSid(named, sid.get()) != 0; })) return;
    EXPLICIT_ACCESS_W entry{rights, GRANT_ACCESS,
                            type_ == SE_FILE_OBJECT ? DWORD{SUB_CONTAINERS_AND_OBJECTS_INHERIT} : 0};
    ::BuildTrusteeWithSidW(&entry.Trustee, sid.get());
    if (::SetEntriesInAclW(1, &entry, list_, &list_) != ERROR_SUCCESS) return;
    memory_.reset(list_);
    save(DACL_SECURITY_INFORMATION);
  }

  // Windows passes over an entry that denies a capability something. So the entries that admit containers
  // are removed, and the list stops inheriting them. The other entries that it has inherited become its own.
  void shut_out_containers() {
    if (list_ == nullptr || !find(is_for_containers)) return;
    while (const auto place = find(is_for_containers)) ::DeleteAce(list_, *place);
    for (DWORD place = 0; ACCESS_ALLOWED_ACE* entry = at(place); ++place)
      entry->Header.AceFlags &= ~INHERITED_ACE;
    save(DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION);
  }

 private:
  static bool is_for_containers(PSID sid) {
    constexpr SID_IDENTIFIER_AUTHORITY packages{SECURITY_APP_PACKAGE_AUTHORITY};
    return std::ranges::equal(::GetSidIdentifierAuthority(sid)->Value, packages.Value);
  }

  ACCESS_ALLOWED_ACE* at(DWORD place) const {
    void* entry = nullptr;
    return ::GetAce(list_, place, &entry) != 0 ? static_cast<ACCESS_ALLOWED_ACE*>(entry) : nullptr;
  }

  // The place of the first entry that admits somebody who is `wanted`.
  std::optional<DWORD> find(const std::function<bool(PSID)>& wanted) const {
    for (DWORD place = 0; ACCESS_ALLOWED_ACE* entry = at(place); ++place) {
      if (entry->Header.AceType == ACCESS_ALLOWED_ACE_TYPE && wanted(&entry->SidStart)) return place;
    }
    return std::nullopt;
  }

  void save(SECURITY_INFORMATION parts) {
    ::SetSecurityInfo(object_, type_, parts, nullptr, nullptr, list_, nullptr);
  }

  HANDLE object_;
  SE_OBJECT_TYPE type_;
  PACL list_ = nullptr;
  LocalMemory memory_{nullptr, ::LocalFree};
};

// A file server's lists are not ours to change. Nor are those of others' folders, which stay as they are.
Handle open_to_change(const fs::path& place) {
  if (real_path(place).native().starts_with(LR"(\\?\UNC\)")) return {};
  return open_existing(place, READ_CONTROL | WRITE_DAC | FILE_LIST_DIRECTORY | FILE_READ_ATTRIBUTES);
}

std::string open_up(const fs::path& place, DWORD rights) {
  std::string key = key_to(place, rights);
  if (const Handle object = open_to_change(place))
    AccessList(object.get(), SE_FILE_OBJECT).admit(key, rights);
  return key;
}

}  // namespace

LocalMemory to_sid(const std::string& text) {
  PSID sid = nullptr;
  check_call(::ConvertStringSidToSidW(widen(text).c_str(), &sid) != 0, "cannot make a security identifier");
  return {sid, ::LocalFree};
}

// A hidden folder is shut last, when it has inherited what a share around it passes on. A pack's own folders
// within it have entries of their own, which stay.
std::vector<std::string> make_keys(const Policy& policy) {
  const Turn turn;
  std::vector<std::string> keys{key_of_every_pack(), open_up(program_folder(), reading),
                                open_up(policy.folder, reading), open_up(policy.temporary_folder(), writing)};
  for (const std::string& place : policy.readable) keys.push_back(open_up(place, reading));
  for (const std::string& place : policy.writable) keys.push_back(open_up(place, writing));
  for (const std::string& place : policy.hidden) {
    if (const Handle object = open_to_change(place))
      AccessList(object.get(), SE_FILE_OBJECT).shut_out_containers();
  }
  return keys;
}

// A worker that starts at boot has a window station that admits only its account.
std::wstring make_desktop() {
  constexpr const wchar_t* name = L"traygrid-packs";
  const Turn turn;
  AccessList(::GetProcessWindowStation(), SE_WINDOW_OBJECT).admit(key_of_every_pack(), using_windows);
  constexpr DWORD all_but_showing = DESKTOP_READOBJECTS | DESKTOP_WRITEOBJECTS | DESKTOP_CREATEWINDOW |
                                    DESKTOP_CREATEMENU | DESKTOP_ENUMERATE | READ_CONTROL;
  Security security(fmt::format("D:(A;;GA;;;{})(A;;GA;;;SY)(A;;{:#x};;;{})S:(ML;;NW;;;LW)", own_sid(),
                                all_but_showing, key_of_every_pack()));
  check_call(::CreateDesktopW(name, nullptr, nullptr, 0, all_but_showing, security.get()) != nullptr,
             "cannot make a desktop");
  return name;
}

}  // namespace traygrid::sandbox
