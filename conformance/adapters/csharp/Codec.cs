#nullable enable
using System;
using System.Buffers.Binary;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace Tickspec;

/// <summary>codec.word.layout</summary>
readonly record struct InputWord(byte Buttons, byte Angle, byte Strength, byte Aim)
{
    public uint Pack() => (uint)(Buttons | Angle << 8 | Strength << 16 | Aim << 24);

    public static InputWord Unpack(uint word) => new((byte)word, (byte)(word >> 8), (byte)(word >> 16), (byte)(word >> 24));
}

abstract record ClientPacket;
sealed record InputCmd(uint FrameIndex, uint Input) : ClientPacket;
sealed record FrameRequest(uint From, uint To) : ClientPacket;
sealed record StateHash(uint Frame, ulong Hash) : ClientPacket;

abstract record ServerPacket;
sealed record Frames(uint FirstFrame, List<byte[]> Encoded) : ServerPacket;
sealed record MatchEnd(uint FrameCount) : ServerPacket;
sealed record KickNotice(uint Seat) : ServerPacket;
sealed record Desync(uint Frame) : ServerPacket;

/// <summary>Lockstep frames and packets (spec/codec.md).</summary>
static class Codec
{
    public const int MaxDatagram = 1200;

    /// <summary>codec.frame.encode</summary>
    public static byte[] EncodeFrame(uint[] inputs)
    {
        var bytes = new byte[2 + 4 * inputs.Count(word => word != 0)];
        var mask = 0;
        for (int seat = 0, at = 2; seat < inputs.Length; seat++)
        {
            if (inputs[seat] == 0) continue;
            mask |= 1 << seat;
            BinaryPrimitives.WriteUInt32LittleEndian(bytes.AsSpan(at), inputs[seat]);
            at += 4;
        }
        BinaryPrimitives.WriteUInt16LittleEndian(bytes, (ushort)mask);
        return bytes;
    }

    /// <summary>codec.frame.decode, or null for codec.frame.reject.</summary>
    public static uint[]? DecodeFrame(byte[] bytes, int seats)
    {
        if (bytes.Length < 2) return null;
        uint mask = BinaryPrimitives.ReadUInt16LittleEndian(bytes);
        if (bytes.Length != 2 + 4 * BitOperations.PopCount(mask) || mask >> seats != 0) return null;

        var inputs = new uint[seats];
        for (int seat = 0, at = 2; seat < seats; seat++)
        {
            if ((mask >> seat & 1) == 0) continue;
            inputs[seat] = BinaryPrimitives.ReadUInt32LittleEndian(bytes.AsSpan(at));
            if (inputs[seat] == 0) return null;
            at += 4;
        }
        return inputs;
    }

    /// <summary>codec.packet.encode</summary>
    public static byte[] Encode(ClientPacket packet) => packet switch
    {
        InputCmd m => Packet(1, new Writer().Varint(1, m.FrameIndex).Fixed32(2, m.Input)),
        FrameRequest m => Packet(2, new Writer().Varint(1, m.From).Varint(2, m.To)),
        StateHash m => Packet(3, new Writer().Varint(1, m.Frame).Fixed64(2, m.Hash)),
        _ => throw new ArgumentException($"unknown member: {packet}"),
    };

    /// <summary>codec.packet.encode</summary>
    public static byte[] Encode(ServerPacket packet) => packet switch
    {
        Frames m => Packet(1, m.Encoded.Aggregate(new Writer().Varint(1, m.FirstFrame), (w, frame) => w.Bytes(2, frame))),
        MatchEnd m => Packet(2, new Writer().Varint(1, m.FrameCount)),
        KickNotice m => Packet(3, new Writer().Varint(1, m.Seat)),
        Desync m => Packet(4, new Writer().Varint(1, m.Frame)),
        _ => throw new ArgumentException($"unknown member: {packet}"),
    };

    static byte[] Packet(uint member, Writer body) => new Writer().Message(member, body).ToArray();

    /// <summary>codec.packet.decode, or null for codec.packet.reject.</summary>
    public static ClientPacket? DecodeClient(byte[] datagram) => Message.DecodePacket<ClientPacket>(datagram, f => f.Number switch
    {
        1 when f.Message is var m => new InputCmd(m.UInt32(1), m.Fixed32(2)),
        2 when f.Message is var m => new FrameRequest(m.UInt32(1), m.UInt32(2)),
        3 when f.Message is var m => new StateHash(m.UInt32(1), m.Fixed64(2)),
        _ => null,
    });

    /// <summary>codec.packet.decode, or null for codec.packet.reject. The arbiter's notices are not read.</summary>
    public static ServerPacket? DecodeServer(byte[] datagram) => Message.DecodePacket<ServerPacket>(datagram, f => f.Number switch
    {
        1 when f.Message is var m => new Frames(m.UInt32(1), m.Repeated(2, frame => frame.Bytes)),
        2 when f.Message is var m => new MatchEnd(m.UInt32(1)),
        _ => null,
    });

    /// <summary>codec.packet.frames: the inputs of every frame, or null if the whole packet is dropped.</summary>
    public static List<uint[]>? DecodeFrames(Frames packet, int seats)
    {
        if ((long)packet.FirstFrame + packet.Encoded.Count - 1 > uint.MaxValue) return null;
        var frames = new List<uint[]>();
        foreach (var bytes in packet.Encoded)
        {
            if (DecodeFrame(bytes, seats) is not { } inputs) return null;
            frames.Add(inputs);
        }
        return frames;
    }
}

sealed class CodecSteps(JsonNode config) : IRole
{
    readonly int seats = config.Int("seats");

    public JsonObject Step(string op, JsonNode request) => op switch
    {
        "pack_word" => Reply("word", ReadFields(request["fields"]!).Pack()),
        "unpack_word" => Reply("fields", Write(InputWord.Unpack(request.UInt("word")))),
        "encode_frame" => Reply("bytes", Json.Hex(Codec.EncodeFrame(request["inputs"].Words()))),
        "decode_frame" => Reply("inputs", Codec.DecodeFrame(request.Bytes("bytes"), seats) is { } w ? Json.List(w) : null),
        "encode_client" => Reply("bytes", Json.Hex(Codec.Encode(ReadClient(request["message"]!)))),
        "encode_server" => Reply("bytes", Json.Hex(Codec.Encode(ReadServer(request["message"]!)))),
        "decode_client" => Reply("message", Write(Codec.DecodeClient(request.Bytes("bytes")))),
        "decode_server" => Reply("message", Write(Codec.DecodeServer(request.Bytes("bytes")))),
        _ => throw Json.UnknownOp(op),
    };

    static JsonObject Reply(string key, JsonNode? value) => value is null ? new() { ["rejected"] = true } : new() { [key] = value };

    static InputWord ReadFields(JsonNode f) =>
        new((byte)f.Int("buttons"), (byte)f.Int("angle"), (byte)f.Int("strength"), (byte)f.Int("aim"));

    static ClientPacket ReadClient(JsonNode message) => message.AsObject().Fields.Single() switch
    {
        ("input_cmd", { } m) => new InputCmd(m.UInt("frame_index"), m.UInt("input")),
        ("frame_request", { } m) => new FrameRequest(m.UInt("from"), m.UInt("to")),
        var (name, _) => throw new NotSupportedException($"unknown member: {name}"),
    };

    static ServerPacket ReadServer(JsonNode message) => message.AsObject().Fields.Single() switch
    {
        ("frames", { } m) => new Frames(m.UInt("first_frame"), [.. m["frames"].Items().Select(f => Codec.EncodeFrame(f.Words()))]),
        ("match_end", { } m) => new MatchEnd(m.UInt("frame_count")),
        var (name, _) => throw new NotSupportedException($"unknown member: {name}"),
    };

    static JsonObject Write(InputWord word) =>
        new() { ["buttons"] = word.Buttons, ["angle"] = word.Angle, ["strength"] = word.Strength, ["aim"] = word.Aim };

    static JsonObject? Write(ClientPacket? packet) => packet switch
    {
        InputCmd m => new() { ["input_cmd"] = new JsonObject { ["frame_index"] = m.FrameIndex, ["input"] = m.Input } },
        FrameRequest m => new() { ["frame_request"] = new JsonObject { ["from"] = m.From, ["to"] = m.To } },
        _ => null,
    };

    JsonObject? Write(ServerPacket? packet) => packet switch
    {
        Frames m when Codec.DecodeFrames(m, seats) is { } frames =>
            new() { ["frames"] = new JsonObject { ["first_frame"] = m.FirstFrame, ["frames"] = Json.List(frames, Json.List) } },
        MatchEnd m => new() { ["match_end"] = new JsonObject { ["frame_count"] = m.FrameCount } },
        _ => null,
    };
}
