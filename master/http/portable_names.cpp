#include "master/http/portable_names.hpp"

#include <unicode/normalizer2.h>

#include <set>

#include "common/base/error.hpp"
#include "common/text/windows_devices.hpp"

namespace traygrid::http {
namespace {

std::string folded(const std::string& path) {
  UErrorCode status = U_ZERO_ERROR;
  std::string text;
  if (const auto* folding = icu::Normalizer2::getNFKCCasefoldInstance(status))
    folding->normalize(icu::UnicodeString::fromUTF8(path), status).toUTF8String(text);
  if (U_FAILURE(status) != 0) throw unavailable("cannot compare file names: {}", u_errorName(status));
  std::ranges::replace_if(
      text, [](char letter) { return std::string_view(R"(<>:"|?*)").find(letter) != std::string_view::npos; },
      '_');
  return text.erase(text.find_last_not_of(". ") + 1);
}

}  // namespace

ClaimPath portable_claims() {
  return [taken = std::set<std::string>()](const std::string& path) mutable {
    const std::string_view name = std::string_view(path).substr(path.rfind('/') + 1);
    const bool leads_elsewhere = name.find('\\') != std::string_view::npos || names_windows_device(name) ||
                                 name.find_first_not_of(". ") == std::string_view::npos;
    return !leads_elsewhere && taken.insert(folded(path)).second;
  };
}

}  // namespace traygrid::http
