//! Text that nobody can guess, for passwords and private paths.

use anyhow::{Result, anyhow};
use ring::rand::{SystemRandom, generate};

/// 32 letters and digits from the system's random source, which is 190 bits. They need no quoting in a URL or a shell.
pub fn alphanumeric() -> Result<String> {
    const LENGTH: usize = 32;
    let mut value = String::new();
    while value.len() < LENGTH {
        let random = generate(&SystemRandom::new()).map_err(|_| anyhow!("the system's random source failed"))?;
        let bytes: [u8; 256] = random.expose();
        // Other bytes are dropped, and not mapped, so that each character is as likely as any other.
        value.extend(bytes.into_iter().filter(u8::is_ascii_alphanumeric).map(char::from));
    }
    value.truncate(LENGTH);
    Ok(value)
}
