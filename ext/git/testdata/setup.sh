# Helpers for the scripts of the tests, which start in the new repository ./r.
export HOME=$PWD GIT_CONFIG_NOSYSTEM=1 GIT_EDITOR=true
git config --global user.name 'A U Thor'
git config --global user.email author@example.com
git config --global init.defaultBranch main
git config --global advice.detachedHead false
now=1700000000
tick() { export GIT_AUTHOR_DATE="$((now += 3600)) +0100" GIT_COMMITTER_DATE="$now -0500"; }
save() { tick; git add -A; git commit -qm "$1"; }
put() { echo "$2" >>"$1"; save "${3:-add $2}"; }
# run shows each command with its status. Errors come last, since git buffers its output in a pipe.
run() {
	local c
	for c; do
		echo "> $c"
		eval "git $c" 2>"$HOME/errors" || echo "status $?"
		sed "s|$HOME|~|g; s|.*\r||; s|\x1b\[K||; /^hint:/d" "$HOME/errors"
	done
}
project() {
	mkdir -p src/deep docs
	seq 30 >src/numbers
	printf 'int main(void)\n{\n\tint a;\n\tint b;\n\tint c;\n\tint d;\n\treturn 0;\n}\n' >src/main.c
	echo readme >README
	echo deep >src/deep/file
	echo guide >docs/guide.md
	save first
	sed -i 's/return 0/return 1/' src/main.c
	save $'second\n\nA body\twith a tab.\n\nAnd more.'
	git mv src/numbers docs/numbers
	echo 31 >>docs/numbers
	GIT_AUTHOR_NAME='Other Person' save third
}
# fork makes the branches main and topic, which conflict in f if given an argument.
fork() {
	seq 20 >f
	save base
	git checkout -qb topic
	sed -i 's/^3$/three/' f
	put t topic
	put t again
	git checkout -q main
	sed -i "s/^${1:-17}\$/ours/" f
	put m main
	tick
}
tick
git init -q r
cd r
