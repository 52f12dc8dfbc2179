using System.Buffers.Binary;
using System.Text.Json.Nodes;

namespace Tickspec;

/// <summary>
/// Peer-to-peer lockstep with a wire format of its own (spec/stack.md). Frame n holds every seat's nth input, and is
/// final once all of them have arrived. On each tick a peer sends each other peer these little-endian 32-bit words:
/// how many of the receiver's inputs it has; the number of the first input that follows; and every input of its own
/// that the receiver has not acknowledged.
/// </summary>
sealed class Peer(int seat, int players)
{
    public const int TimeoutMs = 5000;

    /// <summary>How far a peer's inputs may run ahead of the slowest acknowledgement.</summary>
    const int Window = 32;

    /// <summary>stack.link.datagram</summary>
    public const int MaxDatagram = 4 * (2 + Window);

    readonly List<uint>[] inputs = [.. Enumerable.Range(0, players).Select(_ => new List<uint>())];
    readonly int[] others = [.. Enumerable.Range(0, players).Where(other => other != seat)];
    readonly int[] acknowledged = new int[players];
    readonly long?[] heardAt = new long?[players];
    int nextFrame;

    public bool Connected => others.All(other => heardAt[other] != null);
    public bool Disconnected { get; private set; }

    public void Receive(long now, int from, byte[] packet)
    {
        if (packet.Length < 8 || packet.Length % 4 != 0) return;
        var words = packet.Chunk(4).Select(word => BinaryPrimitives.ReadUInt32LittleEndian(word)).ToArray();
        var (ack, first) = (words[0], words[1]);
        if (ack > inputs[seat].Count || first > inputs[from].Count) return;

        heardAt[from] = now;
        acknowledged[from] = Math.Max(acknowledged[from], (int)ack);
        inputs[from].AddRange(words.Skip(2 + inputs[from].Count - (int)first));
    }

    /// <summary>stack.link.timeout</summary>
    public void CheckLinks(long now) => Disconnected |= others.Any(other => now - heardAt[other] >= TimeoutMs);

    /// <summary>Returns whether there was room for the input.</summary>
    public bool Take(uint input)
    {
        if (!Connected || others.Any(other => inputs[seat].Count - acknowledged[other] >= Window)) return false;
        inputs[seat].Add(input);
        return true;
    }

    /// <summary>stack.recovery.progress: an input is sent on every tick until it is acknowledged.</summary>
    public IEnumerable<(int To, byte[] Packet)> Packets()
    {
        foreach (var other in others)
        {
            uint[] words = [(uint)inputs[other].Count, (uint)acknowledged[other], .. inputs[seat].Skip(acknowledged[other])];
            var packet = new byte[4 * words.Length];
            for (var i = 0; i < words.Length; i++) BinaryPrimitives.WriteUInt32LittleEndian(packet.AsSpan(4 * i), words[i]);
            yield return (other, packet);
        }
    }

    /// <summary>stack.frames.consecutive, stack.frames.agree: the frames that have become final.</summary>
    public List<(int Frame, uint[] Inputs)> Confirm()
    {
        var frames = new List<(int, uint[])>();
        for (; inputs.All(list => list.Count > nextFrame); nextFrame++)
        {
            frames.Add((nextFrame, Array.ConvertAll(inputs, list => list[nextFrame])));
        }
        return frames;
    }
}

sealed class StackSteps(JsonNode config) : IRole
{
    readonly int seat = config.Int("node");
    readonly Peer peer = new(config.Int("node"), config.Int("players"));

    public static JsonObject Hello() => new()
    {
        ["server"] = false,
        ["tick_ms"] = 33,
        ["input_bits"] = 32,
        ["max_players"] = 4,
        ["timeout_ms"] = Peer.TimeoutMs,
        ["max_datagram"] = Peer.MaxDatagram,
        ["reuse"] = true,
    };

    public JsonObject Step(string op, JsonNode request)
    {
        if (op != "step") throw Json.UnknownOp(op);
        var now = request.Long("now");
        foreach (var arrival in request["receive"].Items()) peer.Receive(now, arrival.Int("from"), arrival.Bytes("packet"));
        peer.CheckLinks(now);
        if (peer.Disconnected) return new() { ["state"] = "disconnected" };

        var took = peer.Take(request.UInt("input"));
        return new()
        {
            ["state"] = peer.Connected ? "playing" : "connecting",
            ["seat"] = seat,
            ["took"] = took,
            ["send"] = Json.List(peer.Packets(), each => new JsonObject { ["to"] = each.To, ["packet"] = Json.Hex(each.Packet) }),
            ["confirmed"] = Json.List(peer.Confirm(), each => new JsonObject
            {
                ["frame"] = each.Frame,
                ["inputs"] = Json.List(each.Inputs, token => Json.List(token == 0 ? [] : [token])),
            }),
        };
    }
}
