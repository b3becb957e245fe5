//! `include_dir!` does not tell Cargo of a file that is new.

fn main() {
    println!("cargo::rerun-if-changed=web");
}
