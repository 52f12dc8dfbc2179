#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Tickspec;

/// <summary>The lockstep client (spec/lockstep_client.md). It calls <c>send</c> with each datagram.</summary>
sealed class LockstepClient(int seats, int window, int retryMs, Action<byte[]> send)
{
    // lockstep_client.repair.limit
    const int MaxRequests = 4;
    const int MaxRequestedFrames = 256;

    // Frame numbers are 32 bits on the wire, but the horizon and the window's end can pass that.
    long clock, next, horizon;
    bool endKnown;
    readonly Dictionary<long, uint[]> held = [];
    readonly Dictionary<long, long> askedAt = [];

    /// <summary>lockstep_client.end.finished</summary>
    public bool Finished => endKnown && next == horizon;

    public void Tick(long elapsedMs, uint input)
    {
        clock += elapsedMs;
        // lockstep_client.input.every_tick, lockstep_client.input.frame_index
        send(Codec.Encode(new InputCmd((uint)next, input)));
        Repair();
    }

    /// <summary>lockstep_client.packet.drop</summary>
    public void Receive(byte[] datagram)
    {
        switch (Codec.DecodeServer(datagram))
        {
            case Frames packet when Codec.DecodeFrames(packet, seats) is { } frames:
                for (var i = 0; i < frames.Count; i++) Store(packet.FirstFrame + i, frames[i]);
                break;
            case MatchEnd packet:
                End(packet.FrameCount);
                break;
        }
    }

    void Store(long frame, uint[] inputs)
    {
        if (endKnown && frame >= horizon) return; // lockstep_client.end.count
        horizon = Math.Max(horizon, frame + 1); // lockstep_client.repair.late_join
        if (frame < next || frame >= next + window) return; // lockstep_client.window.bound
        held.TryAdd(frame, inputs); // lockstep_client.window.store, lockstep_client.frames.content
        askedAt.Remove(frame);
    }

    /// <summary>lockstep_client.frames.order: the next frame, if it is ready.</summary>
    public (long Frame, uint[] Inputs)? Consume() => held.Remove(next, out var inputs) ? (next++, inputs) : null;

    /// <summary>lockstep_client.repair.ask, lockstep_client.repair.every_gap</summary>
    void Repair()
    {
        var end = Math.Min(horizon, next + window);
        int requests = 0, frames = 0;
        for (var frame = next; frame < end && requests < MaxRequests && frames < MaxRequestedFrames; frame++)
        {
            var from = frame;
            for (; frame < end && frames < MaxRequestedFrames && IsDue(frame); frame++, frames++) askedAt[frame] = clock;
            if (frame == from) continue;
            // lockstep_client.repair.needed, lockstep_client.repair.exact
            send(Codec.Encode(new FrameRequest((uint)from, (uint)(frame - 1))));
            requests++;
        }
    }

    /// <summary>lockstep_client.repair.retry, lockstep_client.repair.pace</summary>
    bool IsDue(long frame) => !held.ContainsKey(frame) && (!askedAt.TryGetValue(frame, out var at) || clock - at >= retryMs);

    /// <summary>lockstep_client.end.count</summary>
    void End(uint frameCount)
    {
        if (endKnown || frameCount < next) return;
        endKnown = true;
        horizon = frameCount;
        foreach (var frame in held.Keys.Where(frame => frame >= frameCount).ToList()) held.Remove(frame);
    }

    /// <summary>lockstep_client.hash.report, lockstep_client.hash.consumed</summary>
    public void ReportHash(uint frame, ulong hash)
    {
        if (frame < next) send(Codec.Encode(new StateHash(frame, hash)));
    }
}

sealed class LockstepClientSteps : IRole
{
    readonly LockstepClient client;
    JsonArray sent = [];

    public LockstepClientSteps(JsonNode config) =>
        client = new LockstepClient(config.Int("seats"), config.Int("window"), config.Int("retry_ms"),
            packet => sent.Add(new JsonObject { ["packet"] = Json.Hex(packet) }));

    public JsonObject Step(string op, JsonNode request)
    {
        sent = [];
        var reply = new JsonObject { ["send"] = sent };
        switch (op)
        {
            case "tick": client.Tick(request.Long("elapsed_ms"), request.UInt("input")); break;
            case "receive": client.Receive(request.Bytes("packet")); break;
            case "consume": reply["frames"] = Consume(request.Long("limit")); break;
            case "report_hash": client.ReportHash(request.UInt("frame"), request.ULong("hash")); break;
            default: throw Json.UnknownOp(op);
        }
        reply["finished"] = client.Finished;
        return reply;
    }

    JsonArray Consume(long limit)
    {
        JsonArray frames = [];
        while (frames.Count < limit && client.Consume() is var (frame, inputs))
        {
            frames.Add(new JsonObject { ["frame"] = frame, ["inputs"] = Json.List(inputs) });
        }
        return frames;
    }
}
