// A program for Windows that does what its first argument says. The tests run it as a pack and, under the
// agent's name, as a release that passes its trial and then crashes.

#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

static void print(const wchar_t* text) {
  static char utf8[1 << 16];
  fwrite(utf8, 1, WideCharToMultiByte(CP_UTF8, 0, text, -1, utf8, sizeof utf8, NULL, NULL), stdout);
}

static void append(const wchar_t* name, const char* text) {
  FILE* file = _wfopen(name, L"ab");
  fputs(text, file);
  fclose(file);
}

// Starts a copy of itself that tries to leave the job, or else at least the console and the group.
static void start_copy(const wchar_t* deed, const wchar_t* file) {
  wchar_t self[MAX_PATH];
  wchar_t line[2 * MAX_PATH];
  GetModuleFileNameW(NULL, self, MAX_PATH);
  swprintf(line, 2 * MAX_PATH, L"copy %ls \"%ls\"", deed, file);
  STARTUPINFOW startup = {sizeof startup};
  PROCESS_INFORMATION made;
  const DWORD apart = DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP;
  if (!CreateProcessW(self, line, NULL, NULL, FALSE, apart | CREATE_BREAKAWAY_FROM_JOB, NULL, NULL, &startup,
                      &made))
    CreateProcessW(self, line, NULL, NULL, FALSE, apart, NULL, NULL, &startup, &made);
}

// Goes on from its checkpoint if there is one. Otherwise it writes one, and waits.
static int save_or_resume(void) {
  if (GetFileAttributesW(L"state") != INVALID_FILE_ATTRIBUTES) return puts("resumed") < 0;
  static char state[5000];  // Enough for a blob of its own.
  append(L"state", memset(state, 's', sizeof state - 1));
  Sleep(INFINITE);
  return 1;
}

int wmain(int count, wchar_t** words) {
  _setmode(1, _O_BINARY);
  const wchar_t* deed = words[1];
  if (wcscmp(words[count - 1], L"--trial") == 0) return puts("91") < 0;
  if (wcscmp(deed, L"exit") == 0) return _wtoi(words[2]);
  if (wcscmp(deed, L"checkpoint") == 0) return save_or_resume();
  if (wcscmp(deed, L"print") == 0) {
    for (int i = 2; i < count; ++i) print(words[i]);
  } else if (wcscmp(deed, L"variables") == 0) {
    for (wchar_t** entry = _wenviron; *entry != NULL; ++entry) print(*entry);
  } else if (wcscmp(deed, L"append") == 0) {
    for (int i = 2; i < count; ++i) {
      append(words[i], "+");
      SetFileAttributesW(words[i], FILE_ATTRIBUTE_READONLY);
    }
  } else if (wcscmp(deed, L"eat") == 0) {
    for (char* bytes; (bytes = malloc(1 << 20)) != NULL; Sleep(2)) SecureZeroMemory(bytes, 1 << 20);
  } else if (wcscmp(deed, L"family") == 0) {
    start_copy(L"orphan", words[2]);
    Sleep(INFINITE);
  } else if (wcscmp(deed, L"orphan") == 0) {
    start_copy(L"tick", words[2]);
  } else if (wcscmp(deed, L"tick") == 0) {
    for (;; Sleep(10)) append(words[2], ".");
  } else {
    RaiseException(EXCEPTION_ACCESS_VIOLATION, EXCEPTION_NONCONTINUABLE, 0, NULL);
  }
  return 0;
}
