//! An adapter that passes everything on to another, and keeps the requests.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};

pub fn pass_on(folder: &Path, adapter: &[&str]) {
    let mut file = File::create(folder.join(std::process::id().to_string())).unwrap();
    let mut child = Command::new(adapter[0])
        .args(&adapter[1..])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut chunk) = (child.stdin.take().unwrap(), vec![0; 1 << 16]);
    while let length @ 1.. = std::io::stdin().read(&mut chunk).unwrap() {
        file.write_all(&chunk[..length]).unwrap();
        input.write_all(&chunk[..length]).unwrap();
    }
    drop(input);
    child.wait().unwrap();
}

/// The requests of every process, one process after another.
pub fn gather(folder: &Path) -> Vec<u8> {
    let files = std::fs::read_dir(folder).unwrap();
    files
        .flat_map(|file| std::fs::read(file.unwrap().path()).unwrap())
        .collect()
}
