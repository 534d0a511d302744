// The AppContainer of one runner. Its processes open nothing of the account's but what their keys name, and
// no process outside it. The firewall lets them reach one another, and nobody else.
#pragma once

#include "worker/sandbox/keys_windows.hpp"

namespace traygrid::sandbox {

class Container {
 public:
  // Throws if the system refuses.
  explicit Container(const Policy& policy);
  Container(const Container&) = delete;
  ~Container() { remove(); }

  // For `spawn`. Null under Wine, which has no containers.
  SECURITY_CAPABILITIES* capabilities() { return sid_ ? &capabilities_ : nullptr; }
  // Its security identifier, as text.
  std::string identity() const;
  // Deletes the folder and the registry keys that Windows keeps for it.
  void remove();

 private:
  void take_free_name();
  void create();

  Handle claim_;
  std::wstring name_;
  std::unique_ptr<void, decltype(&::FreeSid)> sid_{nullptr, ::FreeSid};
  std::vector<LocalMemory> keys_;
  std::vector<SID_AND_ATTRIBUTES> enabled_keys_;
  SECURITY_CAPABILITIES capabilities_{};
};

}  // namespace traygrid::sandbox
