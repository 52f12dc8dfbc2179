//! Schemas as teams have them, in a wire file and in `new wire`.

use crate::common::Scratch;

const PROTO3: &str = "syntax = \"proto3\";\n";
const CLIENT_PARTS: &str = "
    message Move { uint32 tick = 1; uint32 bits = 2; }
    message Resend { uint32 first = 1; uint32 last = 2; }";
const SERVER_PARTS: &str = "message Turns { uint32 start = 1; repeated bytes data = 2; }";
const UP: &str = "oneof body { Move move = 1; Resend resend = 2; }";
const DOWN: &str = "oneof body { Turns turns = 3; }";

fn with_schema(messages: &str) -> Scratch {
    let scratch = Scratch::new();
    let text = format!("{PROTO3}{messages}{CLIENT_PARTS}{SERVER_PARTS}");
    scratch.write("game.proto", text);
    scratch
}

/// Asserts that the draft has each of `lines`, and that a check takes it.
#[track_caller]
fn drafts(scratch: &Scratch, protos: &str, lines: &[&str]) {
    let ran = scratch.run(&format!("new wire {protos}"));
    assert!(!ran.out.contains("one of: )"), "{}", ran.out);
    ran.gives(0, lines);
    let file = protos.split(".proto").next().unwrap();
    let check = format!("check --wire {file}.wire.yaml --role room --case room/tail/one");
    scratch.run(&check).exits(0);
}

#[track_caller]
fn refuses(scratch: &Scratch, reason: &str) {
    let ways = ["--role stack", "\"packets\": \"messages\"", "run --driver"];
    let ran = scratch.run("new wire game.proto");
    ran.says(reason).gives(2, &ways);
    assert!(!scratch.path("game.wire.yaml").exists());
}

#[test]
fn the_draft_tells_the_directions_by_what_the_envelopes_hold() {
    for [client, server] in [
        ["ToServer", "ToClient"],
        ["ClientToServer", "ServerToClient"],
        ["ServerMessage", "ClientMessage"],
        ["B", "A"],
    ] {
        let messages = format!("message {server} {{ {DOWN} }} message {client} {{ {UP} }}");
        let lines = [format!("client: {client} #"), format!("server: {server} #")];
        drafts(
            &with_schema(&messages),
            "game.proto",
            &[&lines[0], &lines[1]],
        );
    }
}

#[test]
fn the_draft_takes_the_files_own_envelope_before_an_imported_one() {
    let scratch = Scratch::new();
    let log = "message Log { Move move = 1; Resend resend = 2; Turns turns = 3; Move undo = 4; }";
    let parts = format!("{PROTO3}{CLIENT_PARTS}{SERVER_PARTS}{log}");
    scratch.write("parts.proto", parts);
    let schema = |members: &str| {
        format!("{PROTO3}import \"parts.proto\"; message Envelope {{ oneof body {{ {members} }} }}")
    };
    scratch.write("game.proto", schema("Move move = 1; Turns turns = 3;"));
    refuses(&scratch, "Nothing in `Envelope` looks like `frame_request`");
    let members = "Move move = 1; Resend resend = 2; Turns turns = 3;";
    scratch.write("game.proto", schema(members));
    let lines = ["client: Envelope #", "server: Envelope #", "frames: turns"];
    drafts(&scratch, "game.proto", &lines);
}

#[test]
fn each_side_may_have_a_file_of_its_own_even_of_one_name() {
    let scratch = Scratch::new();
    let client = format!("{PROTO3}message Up {{ {UP} }}{CLIENT_PARTS}");
    let server = format!("{PROTO3}message Down {{ {DOWN} }}{SERVER_PARTS}");
    scratch.write("client/net.proto", client);
    scratch.write("server/net.proto", server);
    scratch
        .run("new wire client/net.proto")
        .gives(2, &["no envelope for the server's", "name that file too"]);
    let lines = ["../server/net.proto", "client: Up #", "server: Down #"];
    drafts(&scratch, "client/net.proto server/net.proto", &lines);
}

#[test]
fn the_draft_takes_an_input_that_has_no_frame_number() {
    let scratch = with_schema(&format!(
        "message C2s {{ oneof body {{ Input input = 1; Resend resend = 2; }} }}
        message S2c {{ {DOWN} }} message Input {{ uint32 held = 1; }}"
    ));
    let lines = ["input_cmd.frame_index: none", "input_cmd.input: held"];
    drafts(&scratch, "game.proto", &lines);
}

#[test]
fn a_schema_with_no_envelope_gets_no_draft() {
    for messages in [
        "message C2S_Input { uint32 frame = 1; uint32 buttons = 2; }
        message Press { uint32 seat = 1; }
        message Frame { uint32 number = 1; repeated Press presses = 2; }
        message S2C_Frames { repeated Frame frames = 1; }",
        "message Packet { uint32 kind = 1; bytes body = 2; }",
    ] {
        refuses(&with_schema(messages), "has no envelope for either side's");
    }
}

#[test]
fn a_schema_that_lacks_a_needed_packet_gets_no_draft() {
    for (members, lacking) in [
        ("Move move = 1; Span resend = 2;", "frame_request"),
        ("Move move = 1; LoginRequest login = 2;", "frame_request"),
        ("Point move = 1; Resend resend = 2;", "input_cmd"),
    ] {
        let scratch = with_schema(&format!(
            "message C2s {{ oneof body {{ {members} }} }} message S2c {{ {DOWN} }}
            message Span {{ uint32 first = 1; uint32 count = 2; }}
            message LoginRequest {{ uint32 user = 1; uint32 token = 2; }}
            message Point {{ sint32 x = 1; sint32 y = 2; }}"
        ));
        refuses(
            &scratch,
            &format!("Nothing in `C2s` looks like `{lacking}`"),
        );
        refuses(&scratch, &format!("# {lacking}: ? (needed for lockstep"));
    }
}

#[test]
fn an_edition_or_a_missing_import_is_refused_with_what_to_do() {
    let scratch = Scratch::new();
    for edition in ["2023", "2024"] {
        let text = format!("// Ours.\n/* New. */ edition = \"{edition}\";\nmessage A {{}}");
        scratch.write("new.proto", text);
        let problem = format!("new.proto:2: edition {edition} is not read");
        scratch
            .run("new wire new.proto")
            .gives(2, &[&problem, "write `optional` before"]);
    }
    scratch.write("a.proto", format!("{PROTO3}import \"lost/b.proto\";"));
    let ran = scratch.run("new wire a.proto").exits(2);
    let ran = ran.says("lost/b.proto").says("Copy it");
    assert!(!ran.err.contains("includes"), "{}", ran.err);
}

/// Writes `game.yaml`, for a schema whose `C2s` has these other fields.
fn with_wire_file(syntax: &str, fields: &str, lines: &str) -> Scratch {
    let scratch = Scratch::new();
    let schema = crate::wire::NOTES_PROTO
        .replace("proto2", syntax)
        .replace("message C2s {", &format!("message C2s {{ {fields}"));
    scratch.write("notes.proto", schema);
    scratch.write("game.yaml", format!("{}{lines}", crate::wire::NOTES_WIRE));
    scratch
}

/// Whether some datagram that tickspec writes for a client ends with these bytes.
fn writes(scratch: &Scratch, ending: &[u8]) -> bool {
    let export = "export --corpus out --wire game.yaml --from client";
    scratch.run(export).exits(0);
    let mut files = std::fs::read_dir(scratch.path("out")).unwrap();
    files.any(|file| {
        std::fs::read(file.unwrap().path())
            .unwrap()
            .ends_with(ending)
    })
}

#[test]
fn fields_whose_json_names_clash_are_told_apart() {
    let fields = "optional int32 item_1 = 5; optional int32 item1 = 6;";
    for syntax in ["proto2", "proto3"] {
        let values = "values: {client: {item1: 8, item_1: 7}}";
        let scratch = with_wire_file(syntax, fields, values);
        assert!(writes(&scratch, &[5 << 3, 7, 6 << 3, 8]), "{syntax}");
        with_wire_file(syntax, &format!("{fields} optional Lost lost = 7;"), "")
            .run("decode --wire game.yaml 00")
            .gives(2, &["notes.proto:2:", "Lost"]);
    }
}

#[test]
fn a_signed_field_takes_a_negative_value_that_it_can_hold() {
    let fields = "optional sint32 a = 5; optional sfixed64 b = 6; optional uint32 c = 7;";
    let with = |values| with_wire_file("proto2", fields, &format!("values: {{client: {values}}}"));
    let ending = [&[5 << 3, 5, 6 << 3 | 1][..], &i64::MIN.to_le_bytes()].concat();
    assert!(writes(&with("{a: -3, b: -9223372036854775808}"), &ending));
    for (values, problem) in [
        ("{c: -1}", "game.yaml:5: `C2s.c` is unsigned"),
        ("{a: -2147483649}", "`C2s.a` holds only 32 bits"),
        ("{b: -9223372036854775809}", "`C2s.b` holds only 64 bits"),
    ] {
        let ran = with(values).run("decode --wire game.yaml 00");
        ran.gives(2, &[problem]);
    }
}

#[test]
fn a_header_before_the_message_is_refused_with_what_to_do() {
    let scratch = with_wire_file("proto2", "", "header: {length: u16be}");
    let by_id = crate::wire::NOTES_WIRE.replace("C2s", "{1: InputCmd, 2: FrameRequest}");
    scratch.write("ids.yaml", by_id);
    for (file, line) in [("game.yaml", 5), ("ids.yaml", 3)] {
        let place = format!("{file}:{line}:");
        scratch
            .run(&format!("decode --wire {file} 00"))
            .gives(2, &[&place, "no length or message id", "run --driver"]);
    }
}
