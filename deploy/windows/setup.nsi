; The installer of the Windows worker. deploy/package_windows.py compiles it, and defines VERSION, FOUR_NUMBERS
; (the same, padded), PAYLOAD (the folder to install), PICTURE, OUT and perhaps SIGNER.
;
; It copies files and writes the registry. Whatever concerns the running worker is left to traygrid-service.

Target amd64-unicode
ManifestDPIAware true
RequestExecutionLevel user
Name "Traygrid"
OutFile "${OUT}"
BrandingText "Traygrid ${VERSION}"

!ifdef SIGNER
  !finalize `${SIGNER} "%1"` = 0
  !uninstfinalize `${SIGNER} "%1"` = 0
!endif

VIProductVersion "${FOUR_NUMBERS}"
VIAddVersionKey ProductName "Traygrid"
VIAddVersionKey FileDescription "Installs the Traygrid worker"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey LegalCopyright ""

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh

!define RUN_KEY "Software\Microsoft\Windows\CurrentVersion\Run"
!define LISTING_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Traygrid"
!define SERVICE "$INSTDIR\bin\traygrid-service.exe"
!define ICON "$INSTDIR\share\traygrid\traygrid.ico"

; Exit codes. NSIS itself exits with 1 when the user cancels.
!define BAD_INPUT 2
!define NO_MASTER 3
!define CANNOT_INSTALL 4
!define NEEDS_ADMINISTRATOR 5

Var Everybody ; 1 for the service that all accounts share, 0 for this account's own worker.
Var Data
Var Invite
Var Config
Var Purge
Var Problem ; Why the last step failed. Empty if it did not.

!define MUI_ICON "${PAYLOAD}/share/traygrid/traygrid.ico"
!define MUI_UNICON "${MUI_ICON}"
!define MUI_WELCOMEFINISHPAGE_BITMAP "${PICTURE}"
!define MUI_INSTFILESPAGE_FINISHHEADER_TEXT "Installing" ; Not "complete": it may have failed.
!define MUI_INSTFILESPAGE_FINISHHEADER_SUBTEXT ""
!define MUI_FINISHPAGE_TITLE "This computer is part of the grid"
!define MUI_FINISHPAGE_TEXT "It computes while you are away, and stops when you return.$\n$\n\
  Traygrid's icon, a square of nine tiles, is beside the clock or behind the arrow there. Click it to see \
  what the computer is doing, to pause it, or to choose its hours.$\n$\n\
  To remove Traygrid, open Settings and then Apps."

Page custom ShowInvitePage LeaveInvitePage
!insertmacro MUI_PAGE_INSTFILES
Page custom ReturnIfFailed
!define MUI_PAGE_CUSTOMFUNCTION_SHOW DisableBack
!insertmacro MUI_PAGE_FINISH
UninstPage custom un.ShowFarewellPage un.LeaveFarewellPage
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!include shared.nsh
!include questions.nsh
!include install.nsh
!include uninstall.nsh
