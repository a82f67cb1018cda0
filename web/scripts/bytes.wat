;; Go's library for WebAssembly searches, counts and compares a byte at a time. These do 16 at once.
;; The build puts each in place of the function that its export names, so they may call nothing.
(module
  (memory 0)
  (global $sp (mut i32) (i32.const 0))

  ;; Gives the address of the first such byte, or 0.
  (func (export "memchr") (param $at i32) (param $byte i32) (param $left i32) (result i32)
    (local $found i32)
    (block $short (loop $blocks
      (br_if $short (i32.lt_u (local.get $left) (i32.const 16)))
      (if (local.tee $found (i8x16.bitmask (i8x16.eq (v128.load (local.get $at)) (i8x16.splat (local.get $byte)))))
        (then (return (i32.add (local.get $at) (i32.ctz (local.get $found))))))
      (local.set $at (i32.add (local.get $at) (i32.const 16)))
      (local.set $left (i32.sub (local.get $left) (i32.const 16)))
      (br $blocks)))
    (block $none (loop $bytes
      (br_if $none (i32.eqz (local.get $left)))
      (if (i32.eq (i32.load8_u (local.get $at)) (i32.and (local.get $byte) (i32.const 255)))
        (then (return (local.get $at))))
      (local.set $at (i32.add (local.get $at) (i32.const 1)))
      (local.set $left (i32.sub (local.get $left) (i32.const 1)))
      (br $bytes)))
    (i32.const 0))

  ;; Gives the difference of the first bytes that differ, or 0.
  (func (export "memcmp") (param $a i32) (param $b i32) (param $left i32) (result i32)
    (local $difference i32)
    (block $short (loop $blocks
      (br_if $short (i32.lt_u (local.get $left) (i32.const 16)))
      (br_if $short (v128.any_true (v128.xor (v128.load (local.get $a)) (v128.load (local.get $b)))))
      (local.set $a (i32.add (local.get $a) (i32.const 16)))
      (local.set $b (i32.add (local.get $b) (i32.const 16)))
      (local.set $left (i32.sub (local.get $left) (i32.const 16)))
      (br $blocks)))
    (block $done (loop $bytes
      (br_if $done (i32.eqz (local.get $left)))
      (br_if $done (local.tee $difference (i32.sub (i32.load8_u (local.get $a)) (i32.load8_u (local.get $b)))))
      (local.set $a (i32.add (local.get $a) (i32.const 1)))
      (local.set $b (i32.add (local.get $b) (i32.const 1)))
      (local.set $left (i32.sub (local.get $left) (i32.const 1)))
      (br $bytes)))
    (local.get $difference))

  ;; This one is called as Go functions are. Above the return address lie the string, the byte and the result.
  (func (export "internal_bytealg.CountString") (param $resume i32) (result i32)
    (local $at i32) (local $left i32) (local $byte i32) (local $count i32)
    (local.set $at (i32.load offset=8 (global.get $sp)))
    (local.set $left (i32.load offset=16 (global.get $sp)))
    (local.set $byte (i32.load8_u offset=24 (global.get $sp)))
    (block $short (loop $blocks
      (br_if $short (i32.lt_u (local.get $left) (i32.const 16)))
      (local.set $count (i32.add (local.get $count)
        (i32.popcnt (i8x16.bitmask (i8x16.eq (v128.load (local.get $at)) (i8x16.splat (local.get $byte)))))))
      (local.set $at (i32.add (local.get $at) (i32.const 16)))
      (local.set $left (i32.sub (local.get $left) (i32.const 16)))
      (br $blocks)))
    (block $done (loop $bytes
      (br_if $done (i32.eqz (local.get $left)))
      (local.set $count (i32.add (local.get $count) (i32.eq (i32.load8_u (local.get $at)) (local.get $byte))))
      (local.set $at (i32.add (local.get $at) (i32.const 1)))
      (local.set $left (i32.sub (local.get $left) (i32.const 1)))
      (br $bytes)))
    (i64.store offset=32 (global.get $sp) (i64.extend_i32_u (local.get $count)))
    (global.set $sp (i32.add (global.get $sp) (i32.const 8)))
    (i32.const 0)))
