parse() {
  local OPTIND opt verbose=0 name=
  while getopts vn: opt; do
    case $opt in v) verbose=1 ;; n) name=$OPTARG ;; esac
  done
  shift $((OPTIND - 1))
  while [ $# -gt 0 ]; do [ -n "$1" ] && last=$name$1; shift; done
}
for i in {1..12000}; do parse -v -n "job$i" one two three; done
echo "$last"
