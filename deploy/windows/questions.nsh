; The pages that are our own: the invite, and the uninstaller's question.

!define /ifndef WM_NOTIFY_OUTER_NEXT 0x408 ; Turns as many pages as it is told.

Var InviteBox
Var EverybodyButton
Var PurgeBox

; Only a first installation chooses, and only an administrator may choose the service.
Function AddChoiceOfAccounts
  ${NSD_CreateRadioButton} 0 70u 100% 11u "For &me: it works while I am logged in"
  Pop $0
  ${NSD_CreateRadioButton} 0 83u 100% 11u \
    "For &everybody: it starts with Windows, and works when nobody is logged in"
  Pop $EverybodyButton
  ${If} $Everybody = 1
    ${NSD_Check} $EverybodyButton
  ${Else}
    ${NSD_Check} $0
  ${EndIf}
  ${If} ${FileExists} "${SERVICE}"
    EnableWindow $0 0
    EnableWindow $EverybodyButton 0
  ${ElseIfNot} ${IsAdministrator}
    EnableWindow $EverybodyButton 0
    ${NSD_SetText} $EverybodyButton "For everybody, from the start of Windows: run this installer as administrator"
  ${EndIf}
FunctionEnd

Function BrowseForInvite
  Pop $0
  nsDialogs::SelectFileDialog open "" "Invites|*.invite|All files|*.*"
  Pop $0
  ${If} $0 != ""
    ${NSD_SetText} $InviteBox $0
  ${EndIf}
FunctionEnd

Function ShowInvitePage
  !insertmacro MUI_HEADER_TEXT "Lend this computer to your lab's grid" \
    "It computes only while you are away, and you decide when and with how much."
  nsDialogs::Create 1018
  Pop $0
  StrCpy $0 "Your grid's admin gives you an invite: a line that begins with https://, or a file that holds it."
  ${If} ${FileExists} "$Data\worker.json"
    StrCpy $0 "This computer has joined a grid already. Leave the invite empty to stay in it, with your settings."
  ${EndIf}
  ${NSD_CreateLabel} 0 0 100% 20u $0
  Pop $0
  ${NSD_CreateLabel} 0 26u 100% 9u "&Invite, or its file:"
  Pop $0
  ${NSD_CreateText} 0 37u -58u 13u ""
  Pop $InviteBox
  ${NSD_SetText} $InviteBox $Invite
  ${NSD_CreateButton} -54u 36u 54u 15u "B&rowse..."
  Pop $0
  ${NSD_OnClick} $0 BrowseForInvite
  Call AddChoiceOfAccounts
  ${NSD_CreateLabel} 0 102u 100% 38u ""
  Pop $0
  ${NSD_AddStyle} $0 ${SS_NOPREFIX}
  ${NSD_SetText} $0 $Problem
  SetCtlColors $0 B3261E transparent
  ${NSD_SetFocus} $InviteBox
  nsDialogs::Show
FunctionEnd

Function LeaveInvitePage
  ${NSD_GetText} $InviteBox $Invite
  ${NSD_GetState} $EverybodyButton $Everybody
  !insertmacro ChoosePlaces
  ${If} $Invite == ""
  ${AndIfNot} ${FileExists} "$Data\worker.json"
    MessageBox MB_ICONINFORMATION "Paste the invite that your grid's admin gave you, or choose its file."
    Abort
  ${EndIf}
FunctionEnd

; This page is never seen. After a failure it leads back to the invite, which then shows the cause.
Function ReturnIfFailed
  ${If} $Problem != ""
    SendMessage $HWNDPARENT ${WM_NOTIFY_OUTER_NEXT} -3 0 ; The page of progress counts as two.
  ${EndIf}
  Abort
FunctionEnd

Function DisableBack
  EnableWindow $mui.Button.Back 0
FunctionEnd

Function un.ShowFarewellPage
  !insertmacro MUI_HEADER_TEXT "Remove Traygrid" "This computer will no longer compute for the grid."
  nsDialogs::Create 1018
  Pop $0
  ${NSD_CreateLabel} 0 0 100% 20u "The worker stops, and other computers take over what it is doing."
  Pop $0
  ${NSD_CreateCheckbox} 0 26u 100% 11u "Also &leave the grid, and delete the worker's data and settings"
  Pop $PurgeBox
  ${NSD_Check} $PurgeBox
  ${NSD_CreateLabel} 12u 39u -12u 20u "If you keep them, installing again needs no invite."
  Pop $0
  nsDialogs::Show
FunctionEnd

Function un.LeaveFarewellPage
  ${NSD_GetState} $PurgeBox $Purge
FunctionEnd
