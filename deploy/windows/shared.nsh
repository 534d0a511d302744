; What the installer and the uninstaller both do.

!macro NoteProblem CODE TEXT
  StrCpy $Problem "${TEXT}"
  SetErrorLevel ${CODE}
!macroend

; Tells $Problem, if there is one, and exits. In silent mode it goes to stderr, or else to the caller's console.
!macro QuitOnProblem
  ${If} $Problem != ""
    ${If} ${Silent}
      System::Call "kernel32::GetStdHandle(i -12) p .r0"
      ${If} $0 P= 0
        System::Call "kernel32::AttachConsole(i -1)"
        System::Call "kernel32::GetStdHandle(i -12) p .r0"
      ${EndIf}
      FileWrite $0 "$EXEFILE: $Problem$\r$\n"
    ${EndIf}
    MessageBox MB_ICONSTOP "$Problem" /SD IDOK
    Quit
  ${EndIf}
!macroend

!macro _IsAdministrator _a _b _t _f
  !insertmacro _LOGICLIB_TEMP
  System::Call "shell32::IsUserAnAdmin() i .s"
  Pop $_LOGICLIB_TEMP
  !insertmacro _<> $_LOGICLIB_TEMP 0 `${_t}` `${_f}`
!macroend
!define IsAdministrator `"" IsAdministrator ""`

; The places are fixed: trays must find the service, and only administrators may replace its programs.
!macro ChoosePlaces
  ${If} $Everybody = 1
    SetShellVarContext all
    StrCpy $INSTDIR "$PROGRAMFILES64\Traygrid"
    StrCpy $Data "$INSTDIR\data"
  ${Else}
    SetShellVarContext current
    StrCpy $INSTDIR "$LOCALAPPDATA\Programs\Traygrid"
    StrCpy $Data "$LOCALAPPDATA\traygrid\worker"
  ${EndIf}
!macroend

; Runs one of traygrid-service's commands, and notes a problem if it fails.
!macro Manage VERB
  nsExec::ExecToStack '"${SERVICE}" ${VERB}'
  Pop $0
  Pop $1
  ${If} $0 != 0
    !insertmacro NoteProblem ${CANNOT_INSTALL} "The step '${VERB}' failed ($0). $1"
  ${EndIf}
!macroend

; Calls FUNCTION with each argument in $0, split as Windows splits them: an invite holds slashes.
!macro ForEachArgument FUNCTION
  StrCpy $R0 $CMDLINE
  System::Call "shell32::CommandLineToArgvW(w R0, *i .R1) p .R2"
  IntOp $R1 $R1 - 1
  ${For} $R3 1 $R1
    IntPtrOp $R4 $R3 * ${NSIS_PTR_SIZE}
    IntPtrOp $R4 $R4 + $R2
    System::Call "*$R4(w .r0)"
    Call ${FUNCTION}
  ${Next}
  System::Call "kernel32::LocalFree(p R2)"
!macroend

; A second installer or uninstaller would pull the files from under this one.
!macro BeAlone
  System::Call 'kernel32::CreateMutexW(p 0, i 0, w "Local\TraygridSetup") p ?e'
  Pop $0
  ${If} $0 <> 0
    !insertmacro NoteProblem ${CANNOT_INSTALL} "Traygrid is being installed or removed already. Finish that first."
  ${EndIf}
!macroend

; A file that is in use cannot be deleted, but it can be moved out of the way.
!macro ClearFolder FOLDER
  FindFirst $0 $1 "${FOLDER}\*"
  ${DoWhile} $1 != ""
    Delete "${FOLDER}\$1"
    ${If} ${FileExists} "${FOLDER}\$1"
    ${AndIfNot} ${FileExists} "${FOLDER}\$1\*"
      CreateDirectory "$INSTDIR\old"
      GetTempFileName $2 "$INSTDIR\old"
      Delete $2
      Rename "${FOLDER}\$1" $2
    ${EndIf}
    FindNext $0 $1
  ${Loop}
  FindClose $0
!macroend

!macro RemovePrograms
  SetOutPath $TEMP
  !insertmacro ClearFolder "$INSTDIR\bin"
  RMDir /r "$INSTDIR\bin"
  RMDir /r "$INSTDIR\lib"
  RMDir /r "$INSTDIR\include"
  RMDir /r "$INSTDIR\share"
  RMDir /r "$INSTDIR\old"
!macroend
