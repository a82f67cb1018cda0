# Builds coreutils.wasm.zst from uutils' published crates. See docs/guest.md.
#
#   make          rebuild it if its sources changed (needs rustup and a C compiler)
#   make rebuild  rebuild it in any case
#   make check    fail if it is out of date (needs neither)

export LC_ALL := C
export LANG := C
export CARGO_TARGET_DIR := build/target
unexport RUSTFLAGS CARGO_ENCODED_RUSTFLAGS

UUTILS := 0.12.0
AS_UNIX := cp dd dirname head join ls mktemp mv pwd rm rmdir shred split tac
SOURCES := $(sort Makefile Cargo.toml Cargo.lock rust-toolchain.toml utilities.txt licenses.sh licenses-preamble.txt \
	$(shell find coreutils packer patches -type f ! -path 'coreutils/src/bin/*' ! -name '.*'))
SHA256 := $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)
SUMS := { $(SHA256) $(SOURCES) | $(SHA256) | sed 's/-$$/sources/'; $(SHA256) coreutils.wasm.zst LICENSES.txt; }
CARGO := cargo --locked --config 'source.crates-io.replace-with="patched"' --config 'source.patched.directory="build/vendor"'
GUEST := --target wasm32-wasip1 --package whelk-coreutils
PACK := build/target/packer/packer utilities.txt build/target/wasm32-wasip1/release

.PHONY: all check rebuild vendor programs modules pack unmetered clean
.NOTPARALLEL:

all:
	@$(SUMS) | cmp -s - coreutils.sum || $(MAKE) rebuild

check:
	@$(SUMS) | cmp -s - coreutils.sum || { echo 'guests/coreutils.wasm.zst is out of date: run make -C guests' >&2; exit 1; }

rebuild: clean vendor modules pack

# Cargo does not notice a change to a vendored crate, hence the clean before it.
vendor:
	cargo vendor --quiet --locked --versioned-dirs build/vendor >/dev/null
	for file in $$(find $(AS_UNIX:%=build/vendor/uu_%-$(UUTILS)/src) -name '*.rs') build/vendor/uucore-$(UUTILS)/src/lib/features/fs.rs; do \
		sed -f patches/unix.sed $$file >build/edited && mv build/edited $$file || exit; done
	for patch in patches/*.patch; do patch -s -p1 -F0 -d build/vendor <$$patch || exit; done
	for file in build/vendor/*/.cargo-checksum.json; do \
		sed 's/"files":{[^}]*}/"files":{}/' $$file >build/edited && mv build/edited $$file || exit; done

programs:
	mkdir -p coreutils/src/bin
	awk '!/^#/ { file = "coreutils/src/bin/" $$1 ".rs"; line = "whelk_coreutils::main!(uu_" $$1; \
		for (i = 3; i <= NF; i++) line = line ", \"" $$i "\""; print line ");" >file; close(file) }' utilities.txt

# The last mapping undoes what installing rust-src does to the standard library's paths.
modules: export CARGO_TARGET_WASM32_WASIP1_RUSTFLAGS = -Ctarget-feature=+simd128 \
	--remap-path-prefix=$(CURDIR)/= --remap-path-prefix=$(CURDIR)/build/vendor/= \
	--remap-path-prefix=$(shell rustc --print sysroot)/lib/rustlib/src/rust=/rustc/$(shell rustc -vV | sed -n 's/^commit-hash: //p')
modules: programs
	$(CARGO) build --release $(GUEST) --bins
	$(CARGO) build --profile packer --package packer

pack:
	$(PACK) coreutils.wasm.zst 19
	$(CARGO) tree $(GUEST) --edges normal,no-proc-macro --prefix none --format '{p} {l}' | sh licenses.sh >LICENSES.txt
	@$(SUMS) >coreutils.sum

# The same modules without fuel, for the benchmark of what fuel costs.
unmetered:
	$(PACK) build/unmetered.wasm.zst 3 --no-fuel

clean:
	rm -rf build coreutils/src/bin
