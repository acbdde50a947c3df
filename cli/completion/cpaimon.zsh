#compdef cpaimon
_cpaimon() {
  local -a found
  found=(${(f)"$(${words[1]} __complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  if (( ! $#found )); then _files
  elif [[ $found[1] == *. ]]; then compadd -S '' -a found
  else compadd -a found; fi
}
if [[ $funcstack[1] == _cpaimon ]]; then _cpaimon; else compdef _cpaimon cpaimon; fi
