; Installing, and upgrading. A failure leaves a first installation undone, and an earlier one running.

!define INVITE_VARIABLE TRAYGRID_WORKER_INVITE

Var Upgrading

Function ReadArgument
  StrCpy $1 $0 8
  ${If} $1 == "/INVITE="
    StrCpy $Invite $0 "" 8
  ${ElseIf} $1 == "/CONFIG="
    StrCpy $1 $0 "" 8
    GetFullPathName $Config $1
    ${IfNot} ${FileExists} $Config
      !insertmacro NoteProblem ${BAD_INPUT} "/CONFIG: there is no file $1"
    ${EndIf}
  ${ElseIf} $0 == "/ALLUSERS"
    StrCpy $Everybody 1
  ${ElseIf} $0 S!= "/S"
    ; It may be a misplaced invite, so only its place is told.
    !insertmacro NoteProblem ${BAD_INPUT} "Argument $R3 is none of /S, /INVITE=TEXT_OR_FILE, /CONFIG=FILE and /ALLUSERS."
  ${EndIf}
FunctionEnd

; A machine that has joined takes no invite that merely lies about.
Function FindInvite
  ${If} $Invite == ""
    ReadEnvStr $Invite ${INVITE_VARIABLE}
  ${EndIf}
  System::Call 'kernel32::SetEnvironmentVariableW(w "${INVITE_VARIABLE}", p 0)'
  ${If} $Invite == ""
  ${AndIfNot} ${FileExists} "$Data\worker.json"
  ${AndIf} ${FileExists} "$EXEDIR\worker.invite"
    StrCpy $Invite "$EXEDIR\worker.invite"
  ${ElseIf} $Invite != ""
  ${AndIf} ${FileExists} $Invite
    GetFullPathName $Invite $Invite
  ${EndIf}
FunctionEnd

Function CheckAccount
  ReadRegStr $0 HKLM "${LISTING_KEY}" InstallLocation
  ${If} $0 != ""
    StrCpy $Everybody 1
  ${EndIf}
  ReadEnvStr $1 USERNAME
  StrCpy $1 $1 "" -1 ; The account of a fleet's tools is named after the machine, with a dollar sign.
  ${If} $Everybody = 1
  ${AndIfNot} ${IsAdministrator}
    !insertmacro NoteProblem ${NEEDS_ADMINISTRATOR} \
      "To install or upgrade Traygrid for everybody on this computer, run this installer as administrator."
  ${ElseIf} $Everybody = 0
  ${AndIf} $1 == "$$"
    !insertmacro NoteProblem ${BAD_INPUT} "Nobody logs in to the system's own account: add /ALLUSERS."
  ${EndIf}
FunctionEnd

Function .onInit
  StrCpy $Everybody 0
  ${IfNot} ${AtLeastWin10}
    !insertmacro NoteProblem ${CANNOT_INSTALL} "Traygrid needs Windows 10 or later."
  ${ElseIf} $INSTDIR != ""
    !insertmacro NoteProblem ${BAD_INPUT} "Traygrid's folder is fixed: leave out /D."
  ${EndIf}
  !insertmacro BeAlone
  !insertmacro ForEachArgument ReadArgument
  Call CheckAccount
  !insertmacro ChoosePlaces
  Call FindInvite
  ${If} ${Silent}
  ${AndIf} "$Problem$Invite" == ""
  ${AndIfNot} ${FileExists} "$Data\worker.json"
    !insertmacro NoteProblem ${BAD_INPUT} "It needs an invite: give /INVITE=FILE, or put worker.invite beside it."
  ${EndIf}
  !insertmacro QuitOnProblem
FunctionEnd

; The new programs are whole on disk before the old ones are touched.
Function Unpack
  RMDir /r "$INSTDIR\new"
  ClearErrors
  SetOutPath "$INSTDIR\new"
  SetOverwrite try
  File /r "${PAYLOAD}/*"
  ${If} ${Errors}
    !insertmacro NoteProblem ${CANNOT_INSTALL} "Cannot write to $INSTDIR. Is its disk full?"
  ${EndIf}
  SetOutPath $TEMP
FunctionEnd

; Also tries the settings. The invite goes by the environment, which no other account can read.
Function Join
  DetailPrint "Joining the grid..."
  StrCpy $1 ""
  ${If} $Config != ""
    StrCpy $1 '--config "$Config"'
  ${EndIf}
  StrCpy $0 $Invite
  System::Call 'kernel32::SetEnvironmentVariableW(w "${INVITE_VARIABLE}", w r0)'
  nsExec::ExecToStack '"$INSTDIR\new\bin\traygrid-service.exe" join --data "$Data" $1'
  Pop $0
  Pop $1
  System::Call 'kernel32::SetEnvironmentVariableW(w "${INVITE_VARIABLE}", p 0)'
  ${If} $0 == ${BAD_INPUT}
  ${OrIf} $0 == ${NO_MASTER}
    !insertmacro NoteProblem $0 "This computer has not joined the grid.$\r$\n$1"
  ${ElseIf} $0 != 0
    !insertmacro NoteProblem ${CANNOT_INSTALL} "The worker does not run on this computer ($0). $1"
  ${EndIf}
FunctionEnd

Function SwitchPrograms
  !insertmacro RemovePrograms
  ClearErrors
  CopyFiles /SILENT "$INSTDIR\new\*" $INSTDIR
  ${If} $Config != ""
  ${AndIf} $Config != "$INSTDIR\worker.toml"
    CopyFiles /SILENT $Config "$INSTDIR\worker.toml"
  ${EndIf}
  WriteUninstaller "$INSTDIR\uninstall.exe"
  ${If} ${Errors}
    !insertmacro NoteProblem ${CANNOT_INSTALL} "Cannot replace the files in $INSTDIR. Restart Windows, and try again."
  ${EndIf}
FunctionEnd

Function Enlist
  WriteRegStr SHCTX "${RUN_KEY}" Traygrid '"${SERVICE}"'
  CreateShortcut "$SMPROGRAMS\Traygrid.lnk" "${SERVICE}" "" "${ICON}"
  WriteRegStr SHCTX "${LISTING_KEY}" DisplayName Traygrid
  WriteRegStr SHCTX "${LISTING_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr SHCTX "${LISTING_KEY}" DisplayIcon "${ICON}"
  WriteRegStr SHCTX "${LISTING_KEY}" Publisher Traygrid
  WriteRegStr SHCTX "${LISTING_KEY}" InstallLocation $INSTDIR
  WriteRegStr SHCTX "${LISTING_KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr SHCTX "${LISTING_KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD SHCTX "${LISTING_KEY}" NoModify 1
  WriteRegDWORD SHCTX "${LISTING_KEY}" NoRepair 1
  ${GetSize} "$INSTDIR\new" /S=0K $0 $1 $2
  WriteRegDWORD SHCTX "${LISTING_KEY}" EstimatedSize $0
FunctionEnd

Function Start
  ${If} $Everybody = 0
    Exec '"${SERVICE}"'
    Return
  ${EndIf}
  !insertmacro Manage start
  ${IfNot} ${Silent}
    Exec '"$WINDIR\explorer.exe" "${SERVICE}"' ; Explorer starts the tray without our administrator's rights.
  ${EndIf}
FunctionEnd

Function Prepare
  Call Unpack
  ${If} $Problem == ""
  ${AndIf} $Upgrading = 1
    DetailPrint "Stopping the worker..."
    !insertmacro Manage stop
  ${EndIf}
  ${If} $Problem == ""
  ${AndIf} "$Invite$Config" != ""
    Call Join
  ${EndIf}
FunctionEnd

Section
  StrCpy $Problem ""
  SetErrorLevel 0
  StrCpy $Upgrading 0
  ${If} ${FileExists} "${SERVICE}"
    StrCpy $Upgrading 1
  ${EndIf}
  Call Prepare
  ${If} $Problem == ""
    Call SwitchPrograms
    Call Enlist
  ${EndIf}
  ${If} ${FileExists} "${SERVICE}"
    Call Start
  ${EndIf}
  RMDir /r "$INSTDIR\new"
  ${IfNot} ${FileExists} "$Data\worker.json"
    Delete "$Data\lock"
    RMDir $Data
    RMDir $INSTDIR
  ${EndIf}
  ${If} ${Silent}
    !insertmacro QuitOnProblem
  ${EndIf}
SectionEnd
