//! `export`.

use std::path::Path;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::{CommandResult, print, write_new};
use crate::api::internals::exported;
use crate::base::{fields, items, printable};
use crate::contract::{Hello, PROTOCOL};
use crate::file::Document;
use crate::registry::EXTRAS;
use crate::roles::server::protocol::{DriverEvent, DriverRequest};

pub fn export(folder: &Path) -> CommandResult {
    let mut files: Vec<(String, String)> = tickspec_proto::FILES
        .iter()
        .map(|(path, text)| (format!("proto/{path}"), (*text).to_owned()))
        .collect();
    for file in tickspec_vectors::FILES {
        let path = format!("{}/{}", file.role, file.name);
        let document = Document::parse(&path, file.text.as_bytes())?;
        let cases = exported(&document)?;
        files.push((
            format!("vectors/json/{}", path.replace(".yaml", ".json")),
            format!("{cases:#}\n"),
        ));
        files.push((format!("vectors/yaml/{path}"), file.text.to_owned()));
    }
    files.extend(
        tickspec_spec::CHAPTERS
            .iter()
            .map(|(name, text)| (format!("spec/{name}"), (*text).to_owned())),
    );
    files.push((
        "stdio.schema.json".to_owned(),
        format!("{:#}\n", stdio_schema()),
    ));
    write_new(folder, &files)?;
    print(&format!(
        "wrote {} files to {}\n",
        files.len(),
        printable(&folder.display().to_string())
    ))
    .map(|()| true)
}

/// An object with an `id`, and with these constant fields.
fn line(constants: &[(&str, Value)], rest: Value) -> Value {
    let mut properties =
        Map::from_iter([("id".to_owned(), json!({"type": "integer", "minimum": 0}))]);
    properties.extend(
        constants
            .iter()
            .map(|(key, value)| ((*key).to_owned(), json!({"const": value}))),
    );
    json!({"type": "object", "required": properties.keys().collect::<Vec<_>>(), "properties": properties, "allOf": [rest]})
}

/// Turns the schema of a step's enum, whose variants are `"tick"` or `{"kick": {...}}`, into lines.
fn requests(steps: &Value) -> Vec<Value> {
    let variants = steps["oneOf"]
        .as_array()
        .map_or(std::slice::from_ref(steps), Vec::as_slice);
    let lines = variants.iter().flat_map(|variant| {
        let bare = items(&variant["enum"])
            .chain(variant.get("const"))
            .map(|op| (op.clone(), json!({})));
        let with_fields =
            fields(&variant["properties"]).map(|(op, fields)| (json!(op), fields.clone()));
        bare.chain(with_fields)
            .map(|(op, fields)| line(&[("op", op)], fields))
            .collect::<Vec<_>>()
    });
    lines.collect()
}

/// A list that the protocol lets an adapter leave out may also be null.
fn allow_null_lists(schema: &mut Value) {
    if let Some(properties) = schema.get_mut("properties").and_then(Value::as_object_mut) {
        for list in properties
            .values_mut()
            .filter(|property| property["type"] == "array")
        {
            list["type"] = json!(["array", "null"]);
        }
    }
}

fn stdio_schema() -> Value {
    let mut generator = SchemaSettings::draft2020_12().into_generator();
    let mut named = Map::new();
    named.insert(
        "hello.request".to_owned(),
        line(
            &[("op", json!("hello")), ("protocol", json!(PROTOCOL))],
            json!({}),
        ),
    );
    named.insert(
        "hello.reply".to_owned(),
        line(
            &[("protocol", json!(PROTOCOL))],
            generator.subschema_for::<Hello>().to_value(),
        ),
    );
    named.insert(
        "error.reply".to_owned(),
        line(
            &[],
            json!({"required": ["error"], "properties": {"error": {"type": "string"}}}),
        ),
    );
    for role in EXTRAS {
        let [config, steps, mut reply] =
            role.schemas.map(|schema| schema(&mut generator).to_value());
        allow_null_lists(&mut reply);
        let reset = line(
            &[("op", json!("reset")), ("role", json!(role.name))],
            json!({"required": ["config"], "properties": {"config": config}}),
        );
        named.insert(
            format!("{}.request", role.name),
            json!({"oneOf": ([vec![reset], requests(&steps)].concat())}),
        );
        named.insert(format!("{}.reply", role.name), line(&[], reply));
    }
    named.insert(
        "driver.request".to_owned(),
        DriverRequest::json_schema(&mut generator).to_value(),
    );
    named.insert(
        "driver.event".to_owned(),
        DriverEvent::json_schema(&mut generator).to_value(),
    );
    let lines: Vec<Value> = named
        .keys()
        .map(|name| json!({"$ref": format!("#/$defs/{name}")}))
        .collect();
    let mut types = generator.take_definitions(true);
    types.values_mut().for_each(allow_null_lists);
    named.extend(types);
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": format!("A line of the tickspec stdio protocol, version {PROTOCOL}"),
        "description": "To check one kind of line, refer to its definition, such as #/$defs/room.request \
         or #/$defs/room.reply. A driver's lines are #/$defs/driver.request and #/$defs/driver.event.",
        "anyOf": lines,
        "$defs": named,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use crate::base::{fields, items};

    fn properties(schema: &Value, found: &mut Vec<String>) {
        for (name, _) in fields(&schema["properties"]) {
            if !found.contains(name) {
                found.push(name.clone());
            }
        }
        let inner = schema.as_object().into_iter().flat_map(|map| map.values());
        for inner in inner.chain(items(schema)) {
            properties(inner, found);
        }
    }

    /// The library has no schemas, so it takes these names from a file.
    #[test]
    fn the_field_names_are_those_of_the_schemas() {
        let mut schemas = vec![("hello", schemars::schema_for!(super::Hello).to_value())];
        for role in super::EXTRAS {
            let mut replies = schemars::SchemaGenerator::default();
            let reply = (role.schemas[2])(&mut replies);
            schemas.push((role.name, serde_json::json!([reply, replies.definitions()])));
        }
        let mut due = String::new();
        for (kind, schema) in schemas {
            let mut names = Vec::new();
            properties(&schema, &mut names);
            due += &format!("{kind}: {}\n", names.join(" "));
        }
        let found = include_str!("../stdio/field_names.txt");
        assert!(
            found.lines().eq(due.lines()),
            "stdio/field_names.txt should be:\n{due}"
        );
    }
}
