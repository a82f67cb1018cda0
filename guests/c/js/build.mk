QUICKJS := build/quickjs/rquickjs-sys/quickjs
QUICKJS_PARTS := quickjs dtoa libregexp libunicode

$(QUICKJS)/quickjs.c: js/Cargo.lock
	cargo vendor --quiet --locked --manifest-path js/Cargo.toml build/quickjs >/dev/null && touch $@

# The compiler to bytecode runs here, so that a call need not parse the runtime.
build/qjsc: $(QUICKJS)/quickjs.c
	clang-22 -D_GNU_SOURCE -o $@ $(QUICKJS_PARTS:%=$(QUICKJS)/%.c) $(QUICKJS)/qjsc.c $(QUICKJS)/quickjs-libc.c -lm

js/node_modules: js/package-lock.json
	cd js && npm ci --silent && touch node_modules

build/%.bytecode: js/src/%.ts $(wildcard js/src/*.ts) js/node_modules build/qjsc
	cd js && npx esbuild --log-level=warning --bundle --minify-whitespace --format=iife --metafile=../build/$*.json --outfile=../build/$*.js src/$*.ts
	build/qjsc -b -C -ss -o $@ build/$*.js

$(QUICKJS_PARTS:%=build/js-%.o): build/js-%.o: $(QUICKJS)/quickjs.c
	$(WASI_CC) -DNDEBUG -funsigned-char -D_WASI_EMULATED_SIGNAL -c -o $@ $(QUICKJS)/$*.c

build/js-main.o build/js-files.o: build/js-%.o: js/%.c js/natives.h host.h build/runtime.bytecode build/typescript.bytecode
	$(OWN_CC) -isystem $(QUICKJS) --embed-dir=build -c -o $@ $<

build/js.wasm: build/libc.o build/js-main.o build/js-files.o $(QUICKJS_PARTS:%=build/js-%.o)
	$(LINK) -z stack-size=2097152 -o $@ $^

pack-js: ../../ext/js/LICENSES.txt

../../ext/js/LICENSES.txt: build/typescript.bytecode
	{ echo 'guest.wasm.zst holds the works below, and wasi-libc, whose licences are in guests/LICENSES.txt.'; \
		printf '\n== QuickJS-ng\n\n'; cat $(QUICKJS)/LICENSE; \
		for name in $$(grep -oE 'node_modules/(@[^/]+/)?[^/]+' build/typescript.json | sort -u); do \
			printf '\n== %s\n\n' $${name#*/}; cat js/$$name/LICENSE || exit; done; } >$@
