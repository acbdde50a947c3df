_cpaimon() {
  local words
  read -ra words <<<"${COMP_LINE:0:COMP_POINT}"
  [[ ${COMP_LINE:COMP_POINT-1:1} == ' ' ]] && words+=('')
  mapfile -t COMPREPLY < <("$1" __complete "${words[@]:1}" 2>/dev/null)
  if [[ ${COMPREPLY[0]-} == *. ]]; then compopt -o nospace; fi
}
complete -o default -F _cpaimon cpaimon
