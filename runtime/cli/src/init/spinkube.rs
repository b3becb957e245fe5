//! The Kubernetes objects that run Whorl under SpinKube.

use anyhow::Result;
use serde_json::{Value, json};
use whorl_config::SECRET_VARIABLES;

use crate::variables::Variables;

const NAME: &str = "whorl";
const DATA: &str = "/data";

/// With Redis and Postgres it has two replicas. Otherwise it has one, whose stores lie on a volume.
pub fn app(image: &str, has_stores: bool) -> String {
    let variable =
        |name| json!({"name": name, "valueFrom": {"secretKeyRef": {"name": NAME, "key": name}}});
    let probe = |path| json!({"httpGet": {"path": path}, "timeoutSeconds": 5});
    let store = |file| {
        let path = json!({"name": "path", "value": format!("{DATA}/{file}")});
        json!([{"name": "default", "type": "spin", "options": [path]}])
    };
    let volume = match has_stores {
        true => json!({"name": "data", "emptyDir": {}}),
        false => json!({"name": "data", "persistentVolumeClaim": {"claimName": NAME}}),
    };
    let spec = json!({
        "image": image,
        "executor": "containerd-shim-spin",
        "replicas": if has_stores { 2 } else { 1 },
        "variables": SECRET_VARIABLES.map(variable),
        "checks": {"liveness": probe("/livez"), "readiness": probe("/healthz")},
        "runtimeConfig": {"sqliteDatabases": store("sqlite_db.db"), "keyValueStores": store("sqlite_key_value.db")},
        "volumes": [volume],
        "volumeMounts": [{"name": "data", "mountPath": DATA}],
    });
    // `ReadWriteOnce` would let a second pod on the same node open the stores.
    let claim = json!({"accessModes": ["ReadWriteOncePod"], "resources": {"requests": {"storage": "10Gi"}}});
    let claim = (!has_stores).then(|| object("v1", "PersistentVolumeClaim", "spec", claim));
    let objects = claim.into_iter().chain([object(
        "core.spinkube.dev/v1alpha1",
        "SpinApp",
        "spec",
        spec,
    )]);
    objects
        .map(|it| format!("---\n{}", serde_norway::to_string(&it).unwrap_or_default()))
        .collect()
}

/// What deploys the app.
pub fn commands(image: &str, has_stores: bool) -> Vec<String> {
    let mut commands = vec![
        format!("spin registry push {image}"),
        "kubectl apply -f secret.yaml -f spinapp.yaml".into(),
    ];
    if !has_stores {
        // A rolling update would wait for a second pod, which cannot have the volume. A SpinApp has
        // no field for the strategy, and its operator leaves that of the Deployment alone.
        let patch = json!({"spec": {"strategy": {"type": "Recreate", "rollingUpdate": null}}});
        commands.push(format!("kubectl wait --for=create deployment/{NAME}"));
        commands.push(format!(
            "kubectl patch deployment/{NAME} --type merge -p '{patch}'"
        ));
    }
    commands
}

pub fn secret(variables: &Variables) -> Result<String> {
    let values = SECRET_VARIABLES
        .into_iter()
        .map(|name| (name, variables.get(name).unwrap_or_default()))
        .collect();
    Ok(serde_norway::to_string(&object(
        "v1",
        "Secret",
        "stringData",
        values,
    ))?)
}

fn object(version: &str, kind: &str, field: &str, contents: Value) -> Value {
    json!({"apiVersion": version, "kind": kind, "metadata": {"name": NAME}, field: contents})
}
