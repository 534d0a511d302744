// Does on a Windows desktop what its owner's programs, and its taskbar, would.
//
//   occupant film       fills the screen
//   occupant spin       keeps a core busy
//   occupant forget     takes the tray's icon away, as a taskbar that crashes does
//   occupant taskbar    announces a new taskbar

#include <string.h>
#include <windows.h>

static int show_film(void) {
  SetForegroundWindow(CreateWindowA("static", "", WS_POPUP | WS_VISIBLE, 0, 0, GetSystemMetrics(SM_CXSCREEN),
                                    GetSystemMetrics(SM_CYSCREEN), NULL, NULL, NULL, NULL));
  for (MSG message; GetMessageA(&message, NULL, 0, 0) > 0;) DispatchMessageA(&message);
  return 0;
}

int main(int argc, char** argv) {
  const char* mode = argv[argc - 1];
  if (strcmp(mode, "film") == 0) return show_film();
  if (strcmp(mode, "forget") == 0) {
    NOTIFYICONDATAA icon = {.cbSize = sizeof icon, .hWnd = FindWindowA("traygrid-tray", NULL)};
    return !Shell_NotifyIconA(NIM_DELETE, &icon);
  }
  if (strcmp(mode, "taskbar") == 0)
    return !PostMessageA(HWND_BROADCAST, RegisterWindowMessageA("TaskbarCreated"), 0, 0);
  for (;;) {
  }
}
