#include "common/base/error.hpp"
#include "common/os/api_windows.hpp"
#include "common/os/browser.hpp"
// These need Windows' own header before them.
#include <objbase.h>
#include <shellapi.h>

namespace traygrid {

void open_in_browser(const std::string& url) {
  const std::wstring address = widen(url);
  ::CoInitializeEx(nullptr, COINIT_APARTMENTTHREADED | COINIT_DISABLE_OLE1DDE);
  SHELLEXECUTEINFOW request{
      .cbSize = sizeof request, .fMask = SEE_MASK_NOASYNC, .lpFile = address.c_str(), .nShow = SW_SHOWNORMAL};
  const std::string problem = ::ShellExecuteExW(&request) ? "" : error_text();
  ::CoUninitialize();
  if (!problem.empty()) throw unavailable("{}", problem);
}

}  // namespace traygrid
