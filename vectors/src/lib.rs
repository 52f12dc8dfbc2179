//! The golden vectors of the tickspec specification, as YAML text.

/// One vector file.
#[derive(Debug)]
#[non_exhaustive]
pub struct File {
    /// The role, which is also the file's folder.
    pub role: &'static str,
    /// The file's name, such as `tail.yaml`.
    pub name: &'static str,
    /// Its contents.
    pub text: &'static str,
}

/// Every vector file, by role and then by name.
pub const FILES: &[File] = include!(concat!(env!("OUT_DIR"), "/files.rs"));
