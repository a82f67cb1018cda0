push() { local -n stack=$1; stack+=("$2"); }
for i in {1..20000}; do
  name=v$((i % 100))
  eval "$name=\$i"
  declare "w$((i % 50))=${!name}"
  push items "${!name}"
done
echo "$v7 $w7 ${#items[@]}"
