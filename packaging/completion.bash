# shellcheck shell=bash
# Bash completion for tracemill. Commands, options and stage types come from the program itself.

# Prints the names that a listing gives in its first column.
_tracemill_listed() {
  "$@" 2>/dev/null | sed -n 's/^  \([a-z][a-z0-9_-]*\)  .*/\1/p'
}

_tracemill() {
  local program=${COMP_WORDS[0]} command=${COMP_WORDS[1]}
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  local choices="" files=()

  if ((COMP_CWORD == 1)); then
    choices="$(_tracemill_listed "$program" --help) --help --version"
  elif [[ $word == -* ]]; then
    choices=$("$program" "$command" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]*' | sort -u)
  elif [[ $previous =~ ^(-p|--pipeline|validate|graph)$ ]]; then
    choices="cluster full mindspore nightly perfetto"
    mapfile -t files < <(compgen -o plusdirs -f -X '!*.y*ml' -- "$word")
    compopt -o filenames 2>/dev/null
  elif [[ $command == stages && $previous != --plugin ]]; then
    choices=$(_tracemill_listed "$program" stages)
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
  COMPREPLY+=("${files[@]}")
}

# Where nothing is offered, bash completes file names.
complete -o default -F _tracemill tracemill
