#pragma once

#include <string>

namespace traygrid {

// Starts the user's browser, and does not wait for it. `url` must be known to begin with http:// or https://.
void open_in_browser(const std::string& url);

}  // namespace traygrid
