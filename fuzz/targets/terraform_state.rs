//! Any state file is read or refused, and no error or warning quotes the secret in it.
#![cfg_attr(feature = "libfuzzer", no_main)]

use std::io::Write;

use terraform::Inputs;

/// The value of each secret in the seeds.
const SECRET: &str = "hunter2";

/// Asks the state for whole resources, instances and nested attributes, with each kind of address.
const CONFIGURATION: &str = r#"
resource "random_password" "login" {}
resource "random_id" "counted" { count = 2 }
resource "random_id" "keyed" { for_each = toset(["a.b", "c"]) }
resource "terraform_data" "typed" {}
data "external" "source" {}

resource "kubernetes_secret_v1" "all" {
  metadata { name = "all" }
  data = {
    password = random_password.login.result
    counted  = jsonencode(random_id.counted[*].hex)
    keyed    = jsonencode(random_id.keyed["a.b"])
    typed    = jsonencode(terraform_data.typed.output)
    nested   = data.external.source.result.zones[0]
  }
}
"#;

fuzz::target!(check);

fn check(input: &[u8]) {
    let mut state_file = tempfile::NamedTempFile::new().expect("a temporary file can be made");
    state_file.write_all(input).expect("the state can be written");
    let inputs = Inputs { state_file: Some(state_file.path().into()), ..Inputs::default() };

    let messages = match terraform::convert_text("main.tf", CONFIGURATION, &inputs) {
        Ok(conversion) => conversion.warnings,
        Err(error) => vec![error.to_string()],
    };
    for message in messages {
        assert!(!message.contains(SECRET), "a secret is in: {message}");
    }
}
