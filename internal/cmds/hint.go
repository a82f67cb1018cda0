package cmds

// Hint says what to use in place of a program that this shell lacks, or is "".
func Hint(name string) string {
	switch name {
	case "python", "python2", "python3", "perl", "ruby", "php", "lua":
		return "no such interpreter runs here; awk, sed, jq and bc do"
	case "sudo", "su", "doas":
		return "there is no superuser here; run the command as it is"
	case "apt", "apt-get", "yum", "dnf", "apk", "brew", "pip", "pip3", "npm", "npx", "yarn", "cargo", "gem":
		return "nothing can be installed here; ls /usr/bin lists every program"
	case "vi", "vim", "nano", "emacs", "ed":
		return "there is no editor; use sed -i, patch, or cat with a here-document"
	case "fd", "fdfind", "locate":
		return "use find or rg --files"
	case "ag", "ack":
		return "use rg or grep -r"
	case "bat":
		return "use cat -n"
	case "eza", "exa":
		return "use ls or tree"
	case "mawk", "nawk":
		return "use awk"
	case "zsh", "dash", "ksh", "fish":
		return "use bash or sh"
	case "rsync":
		return "use cp -a or tar"
	case "md5":
		return "use md5sum"
	case "openssl":
		return "use sha1sum, sha256sum or base64"
	case "7z", "7za", "rar", "unrar":
		return "use tar, zip or unzip"
	case "top", "htop", "pgrep", "pkill", "killall":
		return "use ps, jobs and kill"
	case "man", "info":
		return "use COMMAND --help, or help for a builtin"
	case "colordiff", "vimdiff":
		return "use diff -y or diff -u"
	case "lzma", "unlzma", "lz4", "lzip", "lzop", "brotli", "compress", "uncompress", "pigz", "pbzip2":
		return "use gzip, bzip2, xz or zstd"
	case "cpio", "pax", "bsdtar", "gtar":
		return "use tar"
	case "recode", "uconv", "fromdos", "todos", "mac2unix":
		return "use iconv, dos2unix or unix2dos"
	case "sponge":
		return "write to a temporary file and mv it"
	case "watch":
		return "use a while loop with sleep"
	case "pv":
		return "use cat"
	case "curl", "wget", "http", "https":
		return "the network is off; turn it on with --allow-net HOST, or the extension ext/http"
	case "git":
		return "it is off; turn it on with --git, or the extension ext/git"
	case "sqlite", "sqlite3":
		return "it is off; turn it on with --sqlite, or the extension ext/sqlite"
	case "ssh", "scp", "sftp":
		return "it is off; turn it on with --allow-ssh HOST, or the extension ext/ssh"
	case "js", "ts", "typescript", "node", "deno", "bun":
		return "JavaScript is off; turn it on with --js, or the extension ext/js"
	case "dc":
		return "use bc"
	case "coreutils", "b2sum", "base32", "basenc", "cksum", "csplit", "dircolors", "expand", "factor", "numfmt",
		"od", "pathchk", "pr", "ptx", "shred", "shuf", "split", "sum", "tsort", "unexpand":
		return "it is in the guest, which is off; turn it on with bash.WithExtension(wasmutils.New())"
	}
	return ""
}
