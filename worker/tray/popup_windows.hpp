// The tray's menu, as Windows draws it.
#pragma once

#include "common/os/api_windows.hpp"
#include "worker/tray/menu.hpp"

namespace traygrid::tray {

// Shows `menu` at `place`, and returns what is chosen from it. Meanwhile `owner` goes on getting messages.
std::optional<Item> pop_up(const Item& menu, HWND owner, POINT place);

}  // namespace traygrid::tray
