# Bash completion for spillway. Commands, options and their values are read from --help.
# shellcheck shell=bash

# The --help of the command being typed, with the options of a built-in workload. A user's file is
# left out, because its help would compile and load it.
_spillway_help() {
    local workload=()
    if [[ $1 == *" WORKLOAD "* ]] && ((COMP_CWORD > 2)) && [[ ${COMP_WORDS[2]} =~ ^[a-z]+$ ]]; then
        workload=("${COMP_WORDS[2]}")
    fi
    "$2" "${COMP_WORDS[1]}" "${workload[@]}" --help 2>/dev/null
}

_spillway() {
    local program=$1 word=$2 previous=$3 help placeholder choices=
    if ((COMP_CWORD == 1)) || [[ $previous == help ]]; then
        choices=$("$program" help | sed -n 's/^  \([a-z]*\)  .*/\1/p')
        mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
        return
    fi
    help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
    help=$(_spillway_help "${help%%$'\n'*}" "$program")
    placeholder=$(awk -v name="$previous" '/^  -/ && $1 == name { print $2 }' <<<"$help")

    if [[ $placeholder == *'|'* ]]; then
        choices=${placeholder//|/ }
    elif [[ $word == -* ]]; then
        choices="--help $(awk '/^  -/ { print $1 }' <<<"$help")"
    elif ((COMP_CWORD == 2)) && [[ ${help%%$'\n'*} == *" WORKLOAD "* ]]; then
        choices=$("$program" list 2>/dev/null | cut -d ' ' -f 1)
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
    if [[ $word != -* && $placeholder != *'|'* ]]; then
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
    fi
}

complete -o filenames -F _spillway spillway
