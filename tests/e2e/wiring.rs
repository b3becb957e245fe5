//! The wiring is the security model, so it is read back from the built components.

use std::collections::BTreeSet;
use std::path::Path;

use wac_graph::types::{Package, Types};
use whorl_compose::{COMPONENTS, app_path, artifact, root};

fn imports(path: &Path) -> BTreeSet<String> {
    let mut types = Types::default();
    let package = Package::from_file("test:component", None, path, &mut types).unwrap();
    types[package.ty()].imports.keys().cloned().collect()
}

fn importers(prefix: &str) -> Vec<&'static str> {
    let target_dir = root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()));
    let imports_it =
        |name: &&str| imports(&artifact(&target_dir, &format!("whorl-{name}"))).iter().any(|it| it.starts_with(prefix));
    COMPONENTS.into_iter().filter(imports_it).collect()
}

#[test]
fn each_capability_has_one_importer() {
    for (capability, importer) in [
        ("wasi:http/client", "gateway"),
        ("whorl:vault/credentials", "gateway"),
        ("whorl:store/ledger", "gateway"),
        ("whorl:store/alerts", "gateway"),
        ("whorl:store/cache", "gateway"),
        ("whorl:store/library", "memory"),
        ("whorl:vault/sealing", "memory"),
        ("spin:variables", "vault"),
        ("whorl:vault/signing", "api"),
        ("whorl:vault/storage", "store"),
        ("spin:redis", "store"),
        ("spin:postgres", "store"),
        ("spin:sqlite", "store"),
        ("wasi:keyvalue", "store"),
    ] {
        assert_eq!(importers(capability), [importer], "{capability}");
    }
}

#[test]
fn no_component_has_another_way_out() {
    for capability in ["wasi:sockets", "wasi:http/outgoing-handler", "wasi:config", "fermyon:"] {
        assert_eq!(importers(capability), [""; 0], "{capability}");
    }
}

#[test]
fn the_composed_app_leaves_none_of_whorls_functions_to_the_host() {
    let left =
        imports(&app_path()).into_iter().filter(|name| name.starts_with("whorl:") && !name.starts_with("whorl:types/"));
    assert_eq!(left.collect::<Vec<_>>(), [""; 0]);
}
