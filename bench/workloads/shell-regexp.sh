re='^([a-z]+)-([0-9]+)\.([0-9]+)(-rc[0-9])?$'
for i in {1..20000}; do
  [[ pkg-$i.$((i % 13))-rc1 =~ $re ]] && ((sum += BASH_REMATCH[3]))
done
echo "$sum"
