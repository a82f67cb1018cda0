#!/bin/sh
# Prints the licences of the crates that standard input lists as "NAME vVERSION
# LICENCE", each distinct text once.
set -eu
export LC_ALL=C
crates=$(sed 's/ (\*)$//' | grep -v '^whelk-' | sort -u)
cat licenses-preamble.txt
printf '%s\n' "$crates"
printf '%s\n' "$crates" | while read -r name version _; do
	find "build/vendor/$name-${version#v}" -maxdepth 1 -type f \
		\( -iname 'licen[sc]e*' -o -iname 'copying*' -o -iname 'copyright*' -o -iname 'notice*' \) |
		sort | while read -r file; do echo "$(cksum <"$file" | tr ' ' -) $name $file"; done
done | awk '
	!($1 in file) { order[++n] = $1; file[$1] = $3 }
	{ users[$1] = users[$1] " " $2 }
	END {
		for (i = 1; i <= n; i++) {
			printf "\n======== Used by:%s\n\n", users[order[i]]
			while ((getline line <file[order[i]]) > 0) { sub(/\r$/, "", line); print line }
		}
	}'
