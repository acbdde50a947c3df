function __cpaimon_complete
  set -l words (commandline -opc)
  set -l word (commandline -ct)
  $words[1] __complete $words[2..] "$word" 2>/dev/null | string match '*'
  or __fish_complete_path "$word"
end
complete -c cpaimon -f -a '(__cpaimon_complete)'
