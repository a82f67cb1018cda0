for i in {1..15000}; do
  IFS=: read -ra parts <<<"root:x:$i:0:admin user:/root:/bin/sh"
  words="alpha beta gamma $i delta"
  set -- $words
  for word in $words "${parts[@]}"; do n=$((n + ${#word})); done
  joined=${parts[*]}
done
echo "$n $4 $joined"
