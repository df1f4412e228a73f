//! A short notation for tar archives.
//!
//! A fuzzer that mutates an archive itself spends its time on padding and on wrong checksums. Here an entry is
//! `TYPE|NAME|LINK|CONTENT|SIZE;`, of which any last fields may be left out. TYPE is tar's type flag, so PAX headers
//! (`x`) and GNU long names (`L`, `K`) can be written too. SIZE is what the header claims, by default the truth.

use tar::{EntryType, Header};

const BLOCK_SIZE: usize = 512;

/// One entry of an archive. Nothing about it has been checked.
#[derive(Clone)]
pub struct Entry {
    /// tar's type flag, such as `0` for a file, `1` for a hard link, `2` for a symbolic link and `5` for a folder.
    pub type_flag: u8,
    /// The path in the header.
    pub name: Vec<u8>,
    /// The target of a link.
    pub link: Vec<u8>,
    /// The bytes that follow the header.
    pub content: Vec<u8>,
    /// The size in the header, if it is not that of `content`.
    pub claimed_size: Option<u64>,
}

/// Reads the notation. Any bytes are valid.
pub fn parse(input: &[u8]) -> Vec<Entry> {
    input.split(|byte| *byte == b';').filter_map(parse_entry).collect()
}

fn parse_entry(text: &[u8]) -> Option<Entry> {
    let mut fields = text.trim_ascii_start().split(|byte| *byte == b'|');
    let mut next_field = || fields.next().unwrap_or_default();
    Some(Entry {
        type_flag: *next_field().first()?,
        name: next_field().into(),
        link: next_field().into(),
        content: next_field().into(),
        claimed_size: String::from_utf8_lossy(next_field()).parse().ok(),
    })
}

/// The archive of `entries`. It is put together here because `tar::Builder` refuses the names that matter most.
pub fn pack(entries: &[Entry]) -> Vec<u8> {
    let mut archive = Vec::new();
    for entry in entries {
        let mut header = Header::new_gnu();
        header.set_entry_type(EntryType::new(entry.type_flag));
        // Setuid, and unreadable for its owner.
        header.set_mode(0o4155);
        header.set_size(entry.claimed_size.unwrap_or(entry.content.len() as u64));
        copy_what_fits(&entry.name, &mut header.as_old_mut().name);
        copy_what_fits(&entry.link, &mut header.as_old_mut().linkname);
        header.set_cksum();

        archive.extend(header.as_bytes());
        archive.extend(&entry.content);
        archive.resize(archive.len().next_multiple_of(BLOCK_SIZE), 0);
    }
    // Two empty blocks end an archive.
    archive.extend([0; 2 * BLOCK_SIZE]);
    archive
}

fn copy_what_fits(text: &[u8], field: &mut [u8]) {
    let length = text.len().min(field.len());
    field[..length].copy_from_slice(&text[..length]);
}
