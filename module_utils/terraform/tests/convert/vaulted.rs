//! Files of Ansible Vault, whose decrypted contents come with the task.

use serde_json::json;
use terraform::{Inputs, convert};

use crate::state::state;
use crate::{config_map_entry, config_map_with, folder};

const CIPHERTEXT: &str = "$ANSIBLE_VAULT;1.1;AES256\n6162\n";

#[test]
fn a_vaulted_file_is_read_decrypted_if_it_was_carried_and_else_refused_by_name() {
    let declarations = "variable \"a\" {}\nvariable \"b\" {}\nresource \"random_id\" \"c\" {}";
    let main = config_map_with("join(\" \", [file(\"child/../note\"), var.a, var.b, random_id.c.hex])", declarations);
    let stored = state(json!({"random_id.c": {"hex": "state"}}));
    let decrypted = [
        ("main.tf", main.as_str()),
        ("terraform.tfvars", "a = \"tfvars\""),
        ("child/chosen.tfvars", "b = \"chosen\""),
        ("state.json", stored.as_str()),
        ("note", "note"),
    ];
    let root = folder(&decrypted.map(|(name, _)| (name, CIPHERTEXT))).unwrap();
    let inputs_without = |left_out: &str| {
        let mut inputs = Inputs {
            var_files: vec![root.path().join("child/chosen.tfvars")],
            state_file: Some(root.path().join("state.json")),
            ..Inputs::default()
        };
        for (name, text) in decrypted {
            if name != left_out {
                inputs.carried_files.insert(root.path().join(name).display().to_string(), text.into());
            }
        }
        inputs
    };
    for path in [root.path().to_owned(), root.path().join("main.tf")] {
        assert_eq!(config_map_entry(&convert(&path, &inputs_without("")).unwrap()), "note tfvars chosen state");
        for (name, _) in decrypted {
            let message = convert(&path, &inputs_without(name)).unwrap_err().to_string();
            assert!(message.contains(&format!("/{name}: it is encrypted with Ansible Vault")), "{message}");
        }
    }
}

#[test]
fn try_does_not_hide_a_file_that_is_still_vaulted() {
    for expression in ["try(file(\"note\"), 1)", "try(templatefile(\"note\", {}), 1)"] {
        let root = folder(&[("main.tf", &config_map_with(expression, "")), ("note", CIPHERTEXT)]).unwrap();
        let message = convert(root.path(), &Inputs::default()).unwrap_err().to_string();
        assert!(message.contains("/note: it is encrypted with Ansible Vault"), "{message}");
    }
}
