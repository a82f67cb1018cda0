for ((i = 0; i < 40000; i++)); do
  printf -v id '%05d-%x' "$i" "$i"
  printf '%-12s %6.2f %s\n' "$id" "$i.25" row
  echo "line $i of the report"
done
