//! Runs each module as a binary of its own, on an args file, as Ansible would.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

/// The reply of the binary `name`, which runs in `home`. With no other variable set, it can reach no cluster.
fn run(name: &str, args: &Value, home: &Path) -> anyhow::Result<Value> {
    let file = home.join("args.json");
    std::fs::write(&file, args.to_string())?;
    let mut command = Command::new(Path::new(env!("CARGO_BIN_EXE_ferrokube")).with_file_name(name));
    command.arg(file).current_dir(home).env_clear().env("HOME", home).env("KUBECONFIG", home.join("none"));
    let output = command.output()?;
    assert!(output.status.success(), "{name}");
    Ok(serde_json::from_slice(&output.stdout)?)
}

#[test]
fn each_binary_is_its_own_module() -> anyhow::Result<()> {
    let home = tempfile::tempdir()?;
    for module in modules::all() {
        let refusal = run(module.name, &json!({"no_such_option": 1}), home.path())?;
        let expected = format!("Unsupported parameters for ({}) module", module.name);
        assert!(refusal["msg"].to_string().contains(&expected), "{refusal}");
    }
    Ok(())
}

#[test]
fn a_binary_runs_its_module_on_valid_options() -> anyhow::Result<()> {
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
        ("k8s", json!({"kind": "Pod", "name": "a"}), connects),
        ("k8s_cluster_info", json!({}), connects),
        ("k8s_config_map", json!({"name": "a", "data": {"a": "b"}}), connects),
        ("k8s_cp", json!({"namespace": "a", "pod": "a", "remote_path": "/a", "content": "a"}), connects),
        ("k8s_drain", json!({"name": "a"}), connects),
        ("k8s_exec", json!({"namespace": "a", "pod": "a", "command": "true"}), connects),
        ("k8s_info", json!({"kind": "Pod"}), connects),
        ("k8s_job", json!({"from_cronjob": "a"}), connects),
        ("k8s_secret_info", json!({"name": "a"}), connects),
        ("k8s_token", json!({"service_account": "a"}), connects),
        ("k8s_uri", json!({"service": "a"}), connects),
        ("k8s_log", json!({"name": "a"}), connects),
        ("k8s_json_patch", json!({"kind": "Pod", "name": "a", "patch": []}), connects),
        ("k8s_rollback", json!({"kind": "Deployment", "name": "a"}), connects),
        ("k8s_scale", json!({"kind": "Deployment", "name": "a", "replicas": 1}), connects),
        ("k8s_secret", json!({"name": "a", "data": {"a": "b"}}), connects),
        ("k8s_service", json!({"namespace": "a", "name": "a"}), connects),
        ("k8s_taint", json!({"name": "a", "taints": []}), connects),
        ("kubeconfig", json!({"path": "config"}), ("/msg", "Kubeconfig file has been updated.")),
        ("k8s_terraform", json!({"path": "main.tf"}), ("/resources/0/metadata/name", "shop")),
        ("helm", json!({"name": "a", "namespace": "a", "state": "absent"}), reads_release),
        ("helm_info", json!({"name": "a", "namespace": "a"}), reads_release),
        ("helm_plugin", json!({"plugin_path": "a", "binary_path": "/no/helm"}), runs_helm),
        ("helm_plugin_info", json!({"binary_path": "/no/helm"}), runs_helm),
        ("helm_pull", json!({"chart_ref": "a/b", "destination": "a", "binary_path": "/no/helm"}), runs_helm),
        ("helm_registry_auth", json!({"host": "a", "binary_path": "/no/helm"}), runs_helm),
        ("helm_repository", json!({"name": "a", "url": "a", "binary_path": "/no/helm"}), runs_helm),
        ("helm_rollback", json!({"name": "a", "namespace": "a"}), reads_release),
        ("helm_template", json!({"chart_ref": "a/b", "binary_path": "/no/helm"}), runs_helm),
    ];
    for (name, args, (key, expected)) in cases {
        let reply = run(name, &args, home.path())?;
        assert!(
            reply.pointer(key).and_then(Value::as_str).is_some_and(|found| found.starts_with(expected)),
            "{name}: {reply}"
        );
    }
    Ok(())
}
