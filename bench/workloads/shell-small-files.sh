dir=$(mktemp -d)
for i in {1..3000}; do echo "value $i" >"$dir/f$i"; echo more >>"$dir/f$i"; done
for f in "$dir"/f*; do [[ -s $f ]] && read -r _ n <"$f" && ((total += n)); done
rm -r "$dir"
echo "$total"
