#nullable enable
using System;
using System.Buffers.Binary;
using System.Collections.Generic;
using System.IO;
using System.Linq;

namespace Tickspec;

enum WireType { Varint = 0, Fixed64 = 1, Bytes = 2, Fixed32 = 5 }

/// <summary>One record of a message. Reading it as the wrong type throws, which drops the datagram.</summary>
readonly record struct Field(uint Number, WireType Type, ulong Value, ReadOnlyMemory<byte> Payload)
{
    public uint UInt32 => (uint)As(WireType.Varint).Value;
    public ulong UInt64 => As(WireType.Varint).Value;
    public uint Fixed32 => (uint)As(WireType.Fixed32).Value;
    public ulong Fixed64 => As(WireType.Fixed64).Value;
    public float Float => BitConverter.UInt32BitsToSingle(Fixed32);
    public byte[] Bytes => As(WireType.Bytes).Payload.ToArray();
    public Message Message => new(As(WireType.Bytes).Payload);

    Field As(WireType type) => Type == type ? this : throw new InvalidDataException("wrong wire type");
}

/// <summary>A protobuf message, split into its records (spec/codec.md).</summary>
sealed class Message
{
    readonly List<Field> fields = [];
    ReadOnlyMemory<byte> rest;

    /// <exception cref="InvalidDataException">The bytes are malformed.</exception>
    public Message(ReadOnlyMemory<byte> bytes)
    {
        for (rest = bytes; !rest.IsEmpty;)
        {
            var tag = ReadVarint();
            if (tag is < 8 or > uint.MaxValue) throw new InvalidDataException("bad field number");
            var (number, type) = ((uint)tag >> 3, (WireType)(tag & 7));
            fields.Add(type switch
            {
                WireType.Varint => new(number, type, ReadVarint(), default),
                WireType.Fixed64 => new(number, type, BinaryPrimitives.ReadUInt64LittleEndian(Take(8).Span), default),
                WireType.Bytes => new(number, type, 0, Take(ReadVarint())),
                WireType.Fixed32 => new(number, type, BinaryPrimitives.ReadUInt32LittleEndian(Take(4).Span), default),
                _ => throw new InvalidDataException("bad wire type"),
            });
        }
    }

    /// <summary>codec.packet.reject: the packet's member, or null if the datagram is dropped.</summary>
    public static T? DecodePacket<T>(byte[] datagram, Func<Field, T?> readMember) where T : class
    {
        try
        {
            return new Message(datagram).OneOf(readMember);
        }
        catch (InvalidDataException)
        {
            return null;
        }
    }

    // codec.packet.decode: unknown fields are skipped, an absent field is zero, and the last value wins.

    /// <summary>The last field that <paramref name="read"/> knows. It gives null for the others.</summary>
    public T? OneOf<T>(Func<Field, T?> read) where T : class => fields.Select(read).ToList().FindLast(x => x != null);

    public List<T> Repeated<T>(uint number, Func<Field, T> read) => [.. fields.Where(f => f.Number == number).Select(read)];

    public T? Last<T>(uint number, Func<Field, T> read) => Repeated(number, read).LastOrDefault();

    public uint UInt32(uint number) => Last(number, f => f.UInt32);
    public ulong UInt64(uint number) => Last(number, f => f.UInt64);
    public uint Fixed32(uint number) => Last(number, f => f.Fixed32);
    public ulong Fixed64(uint number) => Last(number, f => f.Fixed64);
    public float Float(uint number) => Last(number, f => f.Float);

    ulong ReadVarint()
    {
        ulong value = 0;
        for (var shift = 0; shift < 64; shift += 7)
        {
            var next = Take(1).Span[0];
            value |= (ulong)(next & 0x7f) << shift;
            if (next < 0x80) return value;
        }
        throw new InvalidDataException("varint too long");
    }

    ReadOnlyMemory<byte> Take(ulong count)
    {
        if (count > (ulong)rest.Length) throw new InvalidDataException("truncated");
        var taken = rest[..(int)count];
        rest = rest[(int)count..];
        return taken;
    }
}

/// <summary>Builds a message. codec.packet.encode: every field given is written, even if it is zero or empty.</summary>
sealed class Writer
{
    readonly List<byte> bytes = [];

    public Writer Varint(uint number, ulong value) => Tag(number, WireType.Varint).RawVarint(value);
    public Writer Fixed32(uint number, uint value) => Tag(number, WireType.Fixed32).RawFixed(value, 4);
    public Writer Fixed64(uint number, ulong value) => Tag(number, WireType.Fixed64).RawFixed(value, 8);
    public Writer Float(uint number, float value) => Fixed32(number, BitConverter.SingleToUInt32Bits(value));
    public Writer Message(uint number, Writer message) => Bytes(number, message.ToArray());

    public Writer Bytes(uint number, byte[] value)
    {
        Tag(number, WireType.Bytes).RawVarint((ulong)value.Length);
        bytes.AddRange(value);
        return this;
    }

    public byte[] ToArray() => [.. bytes];

    Writer Tag(uint number, WireType type) => RawVarint(number << 3 | (uint)type);

    Writer RawVarint(ulong value)
    {
        for (; value >= 0x80; value >>= 7) bytes.Add((byte)(value | 0x80));
        bytes.Add((byte)value);
        return this;
    }

    Writer RawFixed(ulong value, int length)
    {
        for (var i = 0; i < length; i++) bytes.Add((byte)(value >> 8 * i));
        return this;
    }
}
