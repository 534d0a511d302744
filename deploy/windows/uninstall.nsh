; Removing. The worker's data and settings stay unless $Purge is 1.

Function un.ReadArgument
  ${If} $0 == "/PURGE"
    StrCpy $Purge 1
  ${ElseIf} $0 S!= "/S"
    !insertmacro NoteProblem ${BAD_INPUT} "Argument $R3 is neither /S nor /PURGE."
  ${EndIf}
FunctionEnd

Function un.onInit
  StrCpy $Everybody 0
  ${If} $INSTDIR == "$PROGRAMFILES64\Traygrid"
    StrCpy $Everybody 1
  ${EndIf}
  !insertmacro ChoosePlaces
  !insertmacro ForEachArgument un.ReadArgument
  ${If} $Everybody = 1
  ${AndIfNot} ${IsAdministrator}
    ${IfNot} ${Silent}
      ExecShell runas "$INSTDIR\uninstall.exe"
      Quit
    ${EndIf}
    !insertmacro NoteProblem ${NEEDS_ADMINISTRATOR} "Only an administrator may remove Traygrid for everybody."
  ${EndIf}
  !insertmacro BeAlone
  !insertmacro QuitOnProblem
FunctionEnd

Section Uninstall
  DetailPrint "Stopping the worker..."
  ${IfNot} ${FileExists} "${SERVICE}"
    DetailPrint "Its programs have been deleted already."
  ${ElseIf} $Purge = 1
    !insertmacro Manage purge
  ${Else}
    !insertmacro Manage remove
  ${EndIf}
  !insertmacro QuitOnProblem
  DeleteRegValue SHCTX "${RUN_KEY}" Traygrid
  DeleteRegKey SHCTX "${LISTING_KEY}"
  Delete "$SMPROGRAMS\Traygrid.lnk"
  !insertmacro RemovePrograms
  RMDir /r "$INSTDIR\run"
  ${If} $Purge = 1
    Delete "$INSTDIR\worker.toml"
    RMDir "$LOCALAPPDATA\traygrid"
  ${EndIf}
  RMDir /r /REBOOTOK "$INSTDIR\old" ; Other accounts' trays may still run from there.
  Delete "$INSTDIR\uninstall.exe"
  RMDir $INSTDIR
SectionEnd
