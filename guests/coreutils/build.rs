fn main() {
    for name in ["getcwd", "fstat", "__wasilibc_nocwd_fstatat", "chmod", "strerror_r", "memcmp"] {
        println!("cargo::rustc-link-arg-bins=--wrap={name}");
    }
    // The host clears the whole stack after every call.
    println!("cargo::rustc-link-arg-bins=-zstack-size=524288");
    println!("cargo::rerun-if-changed=build.rs");
}
