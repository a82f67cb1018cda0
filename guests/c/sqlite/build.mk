SQLITE_ON := COLUMN_METADATA DBPAGE_VTAB DBSTAT_VTAB EXPLAIN_COMMENTS FTS4 FTS5 MATH_FUNCTIONS PERCENTILE RTREE
SQLITE_FLAGS := -Ibuild/sqlite -DSQLITE_OS_OTHER=1 -DSQLITE_WASI -DSQLITE_THREADSAFE=0 -DSQLITE_DEFAULT_MEMSTATUS=0 -DSQLITE_OMIT_LOAD_EXTENSION \
	-DSQLITE_OMIT_SHARED_CACHE -DSQLITE_NOHAVE_SYSTEM -DHAVE_LOCALTIME_R -DSQLITE_BYTEORDER=1234 $(SQLITE_ON:%=-DSQLITE_ENABLE_%) -D_WASI_EMULATED_PROCESS_CLOCKS -D_WASI_EMULATED_SIGNAL

build/sqlite/shell.c:
	$(call fetch,s/sqlite3/sqlite3_3.53.4.orig.tar.xz,05366adc8ee80c6b1faa71285b49d133c2121238ca58934b077fdeb95934abd4)
	cd $(@D) && ./configure >/dev/null && $(MAKE) -s sqlite3.c shell.c

build/sqlite3.o: build/sqlite/shell.c sqlite/build.mk
	$(WASI_CC) $(SQLITE_FLAGS) -c -o $@ build/sqlite/sqlite3.c

build/shell.o: build/sqlite/shell.c sqlite/build.mk sqlite/prelude.h
	$(WASI_CC) $(SQLITE_FLAGS) -include sqlite/prelude.h -c -o $@ $<

build/vfs.o: sqlite/vfs.c host.h build/sqlite/shell.c
	$(OWN_CC) $(SQLITE_FLAGS) -c -o $@ $<

build/sqlite.wasm: build/libc.o build/vfs.o build/shell.o build/sqlite3.o
	$(LINK) -z stack-size=1048576 -o $@ $^ -lwasi-emulated-process-clocks -lwasi-emulated-signal -lwasi-emulated-getpid
