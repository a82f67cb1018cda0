# Builds the guests that are written in C, from pinned source packages. See docs/guest.md.
#
#   make          rebuild those whose sources changed (needs apt, npm, rustup and the packages in NEEDS)
#   make check    fail if one is out of date (needs nothing)

export LC_ALL := C

NEEDS := clang-22 lld-22 libclang-rt-22-dev-wasm32 wasi-libc
GUESTS := js sqlite
SHA256 := $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)
MIRROR = $(shell apt-get indextargets --format '$$(REPO_URI)' 'Label: Debian' | head -n 1)
PACKER ?= ../build/target/packer/packer
WASI_CC := clang-22 --target=wasm32-wasi -Wno-deprecated -O2 -msimd128 -ffile-prefix-map=$(CURDIR)/= -D_GNU_SOURCE
OWN_CC := $(WASI_CC) -std=c23 -Wall -Wextra -Werror
WRAPPED := getcwd fstat __wasilibc_nocwd_fstatat access localtime_r memcmp
# With the stack first, its overflow is a trap and damages no data.
LINK := $(WASI_CC) -s -Wl,--stack-first $(WRAPPED:%=-Wl,--wrap=%)

# $(call fetch,PATH IN THE POOL,SHA-256) unpacks a source package into the target's directory.
fetch = mkdir -p $(@D) && /usr/lib/apt/apt-helper -qq download-file $(MIRROR)pool/main/$1 $(@D).tar SHA256:$2 && tar xf $(@D).tar -C $(@D) --strip-components=1
# $(call sums,GUEST) covers its sources and its product.
sums = { $(SHA256) Makefile host.h libc.c $(sort $(wildcard ../packer/src/*) $(shell find $1 -type f ! -path '*/node_modules/*')) | $(SHA256); \
	$(SHA256) ../../ext/$1/guest.wasm.zst; }

.PHONY: all check clean $(GUESTS) $(GUESTS:%=check-%)

all: $(GUESTS)

check: $(GUESTS:%=check-%)

$(GUESTS:%=check-%): check-%:
	@$(call sums,$*) | cmp -s - $*.sum || { echo 'ext/$*/guest.wasm.zst is out of date: run make -C guests/c' >&2; exit 1; }

$(GUESTS): %:
	@$(MAKE) -s check-$* 2>/dev/null || $(MAKE) pack-$*

pack-%: build/%.wasm $(PACKER)
	echo '$* -' >build/$*.txt
	$(PACKER) build/$*.txt build ../../ext/$*/guest.wasm.zst 19
	@$(call sums,$*) >$*.sum

$(PACKER):
	cd .. && CARGO_TARGET_DIR=build/target cargo build --locked --profile packer --package packer

build/libc.o: libc.c host.h
	mkdir -p build && $(OWN_CC) -c -o $@ $<

clean:
	rm -rf build

include $(GUESTS:%=%/build.mk)
