declare -A seen
line='the quick brown fox jumps over the lazy dog, again and again'
for n in {1..800}; do
  reversed=
  for ((i = 0; i < ${#line}; i++)); do
    c=${line:i:1}
    reversed=$c$reversed
    case $c in [aeiou]) ((seen[$c]++)) ;; ' ' | ,) ;; *) ((others += 1)) ;; esac
  done
done
echo "$reversed ${seen[a]} $others"
