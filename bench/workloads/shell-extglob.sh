shopt -s extglob
for i in {1..4000}; do
  text="   item   number  $i   "
  text=${text##+([[:space:]])}
  text=${text%%+([[:space:]])}
  text=${text//+( )/_}
  [[ $text == @(item|thing)_*_+([0-9]) ]] && ((hits++))
done
echo "$text $hits"
