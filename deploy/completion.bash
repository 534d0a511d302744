# shellcheck shell=bash
# Completion for bash, and for zsh after bashcompinit. It reads --help, so it knows each app and option.

_traygrid_commands() { sed -nE '/^(Subcommands|Apps):/,/^$/ s/^  ([a-z][-a-z]*).*/\1/p' <<<"$1"; }

_traygrid() {
  local word help options typed=${COMP_WORDS[COMP_CWORD]} command=("${COMP_WORDS[0]}")
  COMPREPLY=()
  help=$("${command[@]}" --help 2>/dev/null)
  options=$help
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $word != -- ]] || return 0
    _traygrid_commands "$help" | grep -qxFe "$word" || continue
    command+=("$word")
    help=$("${command[@]}" --help 2>/dev/null)
    options+=$'\n'$help
  done
  if [[ $typed == -* ]]; then
    options=$(sed -nE 's/^  (-[a-z],)?(--[-a-z]+).*/\2/p' <<<"$options" | sort -u)
  elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == --* ]]; then
    return 0
  else
    options=$(_traygrid_commands "$help")
  fi
  for word in $(compgen -W "$options" -- "$typed"); do COMPREPLY+=("$word"); done
}

complete -o default -F _traygrid traygrid traygrid-master traygrid-worker
