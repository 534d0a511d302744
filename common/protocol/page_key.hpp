#pragma once

namespace traygrid {

// The header that bears the page's half of a session. The other half is a cookie.
inline constexpr const char* page_key_header = "traygrid-page-key";

}  // namespace traygrid
