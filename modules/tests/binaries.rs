//! Runs each module as a binary of its own, on an args file, as Ansible would.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

/// The reply of a binary that runs in `home`. With no other variable set, it can reach no cluster.
fn run(binary: &str, args: &Value, home: &Path) -> anyhow::Result<Value> {
    let file = home.join("args.json");
    std::fs::write(&file, args.to_string())?;
    let mut command = Command::new(binary);
    command.arg(file).current_dir(home).env_clear().env("HOME", home).env("KUBECONFIG", home.join("none"));
    let output = command.output()?;
    assert!(output.status.success(), "{binary}");
    Ok(serde_json::from_slice(&output.stdout)?)
}

macro_rules! binary {
    ($name:literal) => {
        ($name, env!(concat!("CARGO_BIN_EXE_", $name)))
    };
}

#[test]
fn each_binary_is_its_own_module() -> anyhow::Result<()> {
    let home = tempfile::tempdir()?;
    let namespace = r#"resource "kubernetes_namespace_v1" "a" {
      metadata { name = "shop" }
    }"#;
    std::fs::write(home.path().join("main.tf"), namespace)?;
    // A module that needs a cluster shows that it took its options by getting as far as looking for one.
    let connects = ("/msg", "No cluster is configured");
    let reads_release = ("/stderr", "Error: Kubernetes cluster unreachable: No cluster is configured");
    let runs_helm = ("/msg", "Cannot run /no/helm");
    let cases = [
        (binary!("k8s"), json!({"kind": "Pod", "name": "a"}), connects),
        (binary!("k8s_cluster_info"), json!({}), connects),
        (binary!("k8s_config_map"), json!({"name": "a", "data": {"a": "b"}}), connects),
        (binary!("k8s_cp"), json!({"namespace": "a", "pod": "a", "remote_path": "/a", "content": "a"}), connects),
        (binary!("k8s_drain"), json!({"name": "a"}), connects),
        (binary!("k8s_exec"), json!({"namespace": "a", "pod": "a", "command": "true"}), connects),
        (binary!("k8s_info"), json!({"kind": "Pod"}), connects),
        (binary!("k8s_log"), json!({"name": "a"}), connects),
        (binary!("k8s_json_patch"), json!({"kind": "Pod", "name": "a", "patch": []}), connects),
        (binary!("k8s_rollback"), json!({"kind": "Deployment", "name": "a"}), connects),
        (binary!("k8s_scale"), json!({"kind": "Deployment", "name": "a", "replicas": 1}), connects),
        (binary!("k8s_secret"), json!({"name": "a", "data": {"a": "b"}}), connects),
        (binary!("k8s_service"), json!({"namespace": "a", "name": "a"}), connects),
        (binary!("k8s_taint"), json!({"name": "a", "taints": []}), connects),
        (binary!("kubeconfig"), json!({"path": "config"}), ("/msg", "Kubeconfig file has been updated.")),
        (binary!("k8s_terraform"), json!({"path": "main.tf"}), ("/resources/0/metadata/name", "shop")),
        (binary!("helm"), json!({"name": "a", "namespace": "a", "state": "absent"}), reads_release),
        (binary!("helm_info"), json!({"name": "a", "namespace": "a"}), reads_release),
        (binary!("helm_plugin"), json!({"plugin_path": "a", "binary_path": "/no/helm"}), runs_helm),
        (binary!("helm_plugin_info"), json!({"binary_path": "/no/helm"}), runs_helm),
        (binary!("helm_pull"), json!({"chart_ref": "a/b", "destination": "a", "binary_path": "/no/helm"}), runs_helm),
        (binary!("helm_registry_auth"), json!({"host": "a", "binary_path": "/no/helm"}), runs_helm),
        (binary!("helm_repository"), json!({"name": "a", "url": "a", "binary_path": "/no/helm"}), runs_helm),
        (binary!("helm_template"), json!({"chart_ref": "a/b", "binary_path": "/no/helm"}), runs_helm),
    ];
    assert!(cases.iter().map(|((name, _), ..)| *name).eq(modules::ALL.iter().map(|module| module.name)));
    for ((name, binary), args, (key, expected)) in cases {
        let reply = run(binary, &args, home.path())?;
        assert!(
            reply.pointer(key).and_then(Value::as_str).is_some_and(|found| found.starts_with(expected)),
            "{name}: {reply}"
        );
        let refusal = run(binary, &json!({"no_such_option": 1}), home.path())?;
        assert!(
            refusal["msg"].to_string().contains(&format!("Unsupported parameters for ({name}) module")),
            "{refusal}"
        );
    }
    Ok(())
}
