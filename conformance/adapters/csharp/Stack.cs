using System.Buffers.Binary;
using System.Text.Json.Nodes;

namespace Tickspec;

/// <summary>
/// Peer-to-peer lockstep with a wire format of its own (spec/stack.md). Frame n holds every seat's nth input, and is
/// final once all of them have arrived. A player's seat is its node, and a spectator is a peer with no seat.
/// On each tick a peer sends each other peer these little-endian 32-bit words: a bit for each node that has gone; and
/// for each seat, how many of its inputs the sender has, the number of the first that follows, how many follow, and
/// those inputs.
/// </summary>
sealed class Peer(int node, int players, int[] nodes)
{
    public const int MaxPlayers = 4;
    public const int TimeoutMs = 2000;

    /// <summary>How far a player's inputs may run ahead of its frames, and the most of one seat in a packet.</summary>
    const int Window = 32;

    /// <summary>stack.link.datagram</summary>
    public const int MaxDatagram = 4 * (1 + MaxPlayers * (3 + Window));

    /// <summary>Another peer, and the most that it has said it knows.</summary>
    sealed class Link(int node)
    {
        public readonly int Node = node;
        public readonly int[] Has = new int[MaxPlayers];
        public uint Gone;
        public long? HeardAt;
    }

    readonly List<uint>[] inputs = [.. Enumerable.Range(0, players).Select(_ => new List<uint>())];
    readonly List<Link> links = [.. nodes.Where(other => other != node).Select(other => new Link(other))];
    uint gone;
    int nextFrame;

    public bool Connected => links.All(link => link.HeardAt != null);
    public bool Disconnected { get; private set; }

    bool IsGone(int peer) => (gone & (1u << peer)) != 0;

    /// <summary>The next packets say so. If they are lost, the others' timeouts serve.</summary>
    public void Leave() => gone |= 1u << node;

    public void Receive(long now, int from, byte[] packet)
    {
        var link = links.Find(each => each.Node == from);
        if (link == null || IsGone(from) || packet.Length % 4 != 0) return;
        var words = packet.Chunk(4).Select(word => BinaryPrimitives.ReadUInt32LittleEndian(word)).ToArray();

        var at = 1;
        for (var seat = 0; seat < players; seat++)
        {
            if (at + 3 > words.Length) return;
            var (has, first, count) = (words[at], words[at + 1], words[at + 2]);
            at += 3;
            if (first > inputs[seat].Count || count > words.Length - at) return;
            link.Has[seat] = Math.Max(link.Has[seat], (int)has);
            inputs[seat].AddRange(words.Skip(at).Take((int)count).Skip(inputs[seat].Count - (int)first));
            at += (int)count;
        }
        link.HeardAt = now;
        link.Gone |= words[0];
        gone |= words[0];
    }

    /// <summary>
    /// stack.link.timeout, stack.leave.notice. Call it after <see cref="Receive"/>, or a pause looks like silence.
    /// </summary>
    public void CheckLinks(long now)
    {
        foreach (var link in links)
        {
            if (now - link.HeardAt > TimeoutMs) gone |= 1u << link.Node;
        }
        links.RemoveAll(link => IsGone(link.Node));
        var neverConnected = !Connected && now > TimeoutMs;
        Disconnected |= neverConnected || IsGone(node) || Enumerable.Range(0, players).All(IsGone);
    }

    /// <summary>Returns whether there was room for the input.</summary>
    public bool Take(uint input)
    {
        if (!Connected || inputs[node].Count - nextFrame >= Window) return false;
        inputs[node].Add(input);
        return true;
    }

    /// <summary>
    /// stack.recovery.progress: an input is sent on every tick until it is acknowledged. A peer sends its own, and
    /// passes on a leaver's, whose last packets may have reached only some peers.
    /// </summary>
    public IEnumerable<(int To, byte[] Packet)> Packets()
    {
        foreach (var link in links)
        {
            List<uint> words = [gone];
            for (var seat = 0; seat < players; seat++)
            {
                uint[] lacking = seat == node || IsGone(seat) ? [.. inputs[seat].Skip(link.Has[seat]).Take(Window)] : [];
                words.AddRange([(uint)inputs[seat].Count, (uint)link.Has[seat], (uint)lacking.Length, .. lacking]);
            }
            var packet = new byte[4 * words.Count];
            for (var i = 0; i < words.Count; i++) BinaryPrimitives.WriteUInt32LittleEndian(packet.AsSpan(4 * i), words[i]);
            yield return (link.Node, packet);
        }
    }

    /// <summary>
    /// stack.leave.survive: a leaver's inputs are complete once every survivor has stopped listening to the same
    /// nodes, and none has more of them than this peer. From then on the seat plays 0.
    /// </summary>
    bool IsClosed(int seat) => IsGone(seat) && links.All(link => link.Gone == gone && link.Has[seat] <= inputs[seat].Count);

    /// <summary>stack.frames.consecutive, stack.frames.agree: the frames that have become final.</summary>
    public List<(int Frame, uint[] Inputs)> Confirm()
    {
        var frames = new List<(int, uint[])>();
        for (; Enumerable.Range(0, players).All(seat => inputs[seat].Count > nextFrame || IsClosed(seat)); nextFrame++)
        {
            frames.Add((nextFrame, Array.ConvertAll(inputs, list => list.ElementAtOrDefault(nextFrame))));
        }
        return frames;
    }
}

sealed class StackSteps : IRole
{
    /// <summary>A spectator has none.</summary>
    readonly int? seat;
    readonly Peer peer;

    /// <summary>Stands for the game's state, which every frame changes.</summary>
    uint game;

    public StackSteps(JsonNode config)
    {
        var (node, players) = (config.Int("node"), config.Int("players"));
        // Node `players` would be the server, so the spectators start after it.
        int[] nodes = [.. Enumerable.Range(0, players), .. Enumerable.Range(players + 1, config.Int("spectators"))];
        seat = node < players ? node : null;
        peer = new(node, players, nodes);
    }

    public static JsonObject Hello() => new()
    {
        ["server"] = false,
        ["tick_ms"] = 33,
        ["input_bits"] = 32,
        ["max_players"] = Peer.MaxPlayers,
        ["timeout_ms"] = Peer.TimeoutMs,
        ["max_datagram"] = Peer.MaxDatagram,
        ["reuse"] = true,
        ["idles"] = true,
        ["pauses"] = true,
        ["leaves"] = true,
        ["spectators"] = 2,
    };

    public JsonObject Step(string op, JsonNode request)
    {
        if (op != "step") throw Json.UnknownOp(op);
        var now = request.Long("now");
        foreach (var arrival in request["receive"].Items()) peer.Receive(now, arrival.Int("from"), arrival.Bytes("packet"));
        peer.CheckLinks(now);
        if (peer.Disconnected) return new() { ["state"] = "disconnected" };

        var took = seat != null && peer.Take(request.UInt("input"));
        var confirmed = Json.List(peer.Confirm(), each => Play(each.Frame, each.Inputs));
        var leaving = (bool?)request["leave"] ?? false;
        if (leaving) peer.Leave();
        return new()
        {
            ["state"] = peer.Connected ? "playing" : "connecting",
            ["seat"] = seat,
            ["took"] = took,
            ["confirmed"] = confirmed,
            ["send"] = Json.List(peer.Packets(), each => new JsonObject
            {
                ["to"] = each.To,
                ["packet"] = Json.Hex(each.Packet),
                ["label"] = leaving ? "goodbye" : "inputs",
            }),
        };
    }

    JsonObject Play(int frame, uint[] inputs)
    {
        foreach (var input in inputs) game = unchecked(31 * game + input);
        return new()
        {
            ["frame"] = frame,
            ["inputs"] = Json.List(inputs, token => Json.List([token])),
            ["hash"] = game, // stack.state.agree
        };
    }
}
