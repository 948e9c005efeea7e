# shellcheck shell=bash
# Completion for spillpoint. Commands, options and their choices come from its own --help.

_spillpoint() {
  local program=$1 word=$2 before=$3 choices=
  if ((COMP_CWORD == 1)); then
    choices="--help --version $("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z-]\+\).*/\1/p')"
  elif [[ $word == -* ]]; then
    choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oP '^  (-\w,)?\K--[a-z-]+')
  elif [[ $before =~ ^--[a-z-]+$ ]]; then
    choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oP "^  $before \K\w+(\|\w+)+")
  fi
  mapfile -t COMPREPLY < <(compgen -W "${choices//|/ }" -- "$word")
}

# With no choices, bash completes file names.
complete -o default -F _spillpoint spillpoint
