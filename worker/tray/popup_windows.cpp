#include "worker/tray/popup_windows.hpp"

#include "common/base/text.hpp"

namespace traygrid::tray {
namespace {

using Menu = std::unique_ptr<HMENU__, decltype(&::DestroyMenu)>;

// Each item's number is its place in `numbered`, from 1.
Menu build(const Item& parent, std::vector<const Item*>& numbered) {
  Menu menu(::CreatePopupMenu(), ::DestroyMenu);
  for (const Item& item : parent.items) {
    if (!item.visible) continue;
    numbered.push_back(&item);
    std::wstring label = widen(replace_all(item.label, "&", "&&"));  // One alone would underline a letter.
    MENUITEMINFOW entry{.cbSize = sizeof entry, .fMask = MIIM_FTYPE | MIIM_STATE | MIIM_ID | MIIM_SUBMENU};
    entry.fMask |= label.empty() ? 0 : MIIM_STRING;
    entry.fType = label.empty() ? MFT_SEPARATOR : MFT_RADIOCHECK;
    entry.fState = (item.is_enabled() ? MFS_ENABLED : MFS_DISABLED) | (item.chosen == true ? MFS_CHECKED : 0);
    entry.wID = numbered.size();
    entry.dwTypeData = label.data();
    if (!item.items.empty()) entry.hSubMenu = build(item, numbered).release();
    ::InsertMenuItemW(menu.get(), ::GetMenuItemCount(menu.get()), TRUE, &entry);
  }
  return menu;
}

}  // namespace

std::optional<Item> pop_up(const Item& menu, HWND owner, POINT place) {
  std::vector<const Item*> numbered;
  const Menu popup = build(menu, numbered);
  // Only the menu of a window in front closes on a click elsewhere, and only a message lets it open again.
  ::SetForegroundWindow(owner);
  const int number = ::TrackPopupMenuEx(popup.get(), TPM_RETURNCMD | TPM_NONOTIFY | TPM_RIGHTBUTTON, place.x,
                                        place.y, owner, nullptr);
  ::PostMessageW(owner, WM_NULL, 0, 0);
  return number > 0 ? std::optional(*numbered.at(number - 1)) : std::nullopt;
}

}  // namespace traygrid::tray
