//! Lets a schema have fields such as `item_1` and `item1`. The compiler refuses those, since their
//! names in JSON would clash, but no packet here is JSON.

use std::collections::HashSet;

use protox::file::File;
use protox::prost_reflect::prost_types::DescriptorProto;

use super::names::plain;

pub fn without_clashes(file: File) -> File {
    let mut descriptor = file.file_descriptor_proto().clone();
    let is_proto3 = descriptor.syntax() == "proto3";
    match part_all(&mut descriptor.message_type, is_proto3) {
        true => descriptor.into(),
        // This still has its source, which gives the line of an import that is not found.
        false => file,
    }
}

/// Returns whether any of the messages, or of those inside them, had a clash.
fn part_all(messages: &mut [DescriptorProto], is_proto3: bool) -> bool {
    let mut has_changed = false;
    for message in messages {
        has_changed |= part_all(&mut message.nested_type, is_proto3);
        if has_clash(message) {
            part_fields(message, is_proto3);
            has_changed = true;
        }
    }
    has_changed
}

fn has_clash(message: &DescriptorProto) -> bool {
    let mut names = HashSet::new();
    let mut json_names = HashSet::new();
    message.field.iter().any(|field| {
        let json_name = field.json_name.as_deref().unwrap_or(field.name());
        !names.insert(plain(field.name())) || !json_names.insert(plain(json_name))
    })
}

/// Gives each field its written name as its JSON name.
fn part_fields(message: &mut DescriptorProto, is_proto3: bool) {
    let mut written = HashSet::new();
    let mut taken = HashSet::new();
    for field in &mut message.field {
        let name = field.name().to_owned();
        // The very same name twice is a mistake, which the compiler should report.
        let is_new = written.insert(name.clone());
        // In proto3 the compiler also compares the fields' own names, so the later one gets its number.
        if !taken.insert(plain(&name)) && is_new && is_proto3 {
            field.name = Some(format!("{name}_field{}", field.number()));
        }
        field.json_name = Some(name);
    }
}
