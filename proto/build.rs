//! Generates the wire types. `protox` compiles the schema, so no `protoc` is needed.

/// Fields whose JSON form is not serde's default, with the type in `json.rs` that gives it.
const SPECIAL_FIELDS: &[(&str, &str, &str)] = &[
    ("StateHash.hash", "wide", "Wide"),
    ("Attack.entity_id", "wide", "Wide"),
    ("Unit.id", "wide", "Wide"),
    ("Position.x", "float", "Float"),
    ("Position.y", "float", "Float"),
];

/// Messages whose JSON form is derived. `Command` is written out in `json.rs`.
const JSON_MESSAGES: &str = "InputCmd FrameRequest StateHash MatchEnd KickNotice Desync \
                             Position Move Attack Train Commands Unit Resources Snapshot";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=tickspec");
    let json = |attribute: &str| format!("#[cfg_attr(feature = \"json\", {attribute})]");
    let mut config = prost_build::Config::new();
    for message in JSON_MESSAGES.split_whitespace() {
        let derive = "derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)";
        config.message_attribute(
            format!(".tickspec.v1.{message}"),
            json(&format!("{derive}, serde(default)")),
        );
    }
    for (field, module, schema) in SPECIAL_FIELDS {
        let with = format!(
            "serde(with = \"crate::json::{module}\"), schemars(with = \"crate::json::{schema}\")"
        );
        config.field_attribute(format!(".tickspec.v1.{field}"), json(&with));
    }
    config.field_attribute(
        ".tickspec.v1.Unit.target",
        json("serde(skip_serializing_if = \"Option::is_none\")"),
    );
    for packet in ["ClientPacket", "ServerPacket"] {
        config.enum_attribute(format!(".tickspec.v1.{packet}.msg"), "#[non_exhaustive]");
    }
    config.compile_fds(protox::compile(["tickspec/v1/packet.proto"], ["."])?)?;
    Ok(())
}
