#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Tickspec;

/// <summary>The lockstep server (spec/room.md). It calls <c>send</c> with a seat and a datagram.</summary>
sealed class Room(int seats, int redundantFrames, uint repairBudget, Action<int, byte[]> send)
{
    const int EndAnnouncements = 30;
    const int HashWindow = 256;

    // room.send.size: a Frames spends at most 9 bytes on its header, and 2 more on each frame.
    readonly int framesPerDatagram = (Codec.MaxDatagram - 9) / (2 + 2 + 4 * seats);

    enum State { Waiting, Running, Ended }

    State state = State.Waiting;
    int announcementsLeft = EndAnnouncements;
    readonly uint[] pending = new uint[seats];
    readonly uint[] budget = [.. Enumerable.Repeat(repairBudget, seats)];
    readonly bool[] kicked = new bool[seats];
    readonly List<byte[]> history = []; // room.history.immutable: each frame is encoded once.
    readonly Dictionary<long, ulong?[]> reports = []; // By frame, then by seat.

    /// <summary>room.start.once</summary>
    public void Start()
    {
        if (state == State.Waiting) state = State.Running;
    }

    /// <summary>room.packet.accept, room.packet.drop</summary>
    public void Receive(int seat, byte[] datagram)
    {
        switch (Codec.DecodeClient(datagram))
        {
            // room.input.running, room.kick.ignore
            case InputCmd command when state == State.Running && !kicked[seat]:
                pending[seat] = command.Input; // room.input.latest, room.input.seat, room.input.frame_index
                break;
            case FrameRequest request:
                Repair(seat, request);
                break;
            case StateHash report:
                Record(seat, report);
                break;
        }
    }

    /// <summary>room.start.waiting: only a running room publishes.</summary>
    public void Tick()
    {
        Array.Fill(budget, repairBudget); // room.budget.refill
        if (state == State.Running)
        {
            history.Add(Codec.EncodeFrame(pending)); // room.tick.frame, room.input.held
            reports.Remove(history.Count - 1 - HashWindow);
            var length = Math.Min(Math.Max(redundantFrames, 1), history.Count); // room.tail.length
            Broadcast(Slice(history.Count - length, length)); // room.tail.everyone
        }
        else if (state == State.Ended && announcementsLeft > 0)
        {
            announcementsLeft--;
            Broadcast(new MatchEnd((uint)history.Count)); // room.end.announce
        }
    }

    /// <summary>room.repair.answer</summary>
    void Repair(int seat, FrameRequest request)
    {
        if (request.From > request.To || request.From >= history.Count) return; // room.repair.nothing

        // room.repair.range, room.budget.limit, room.budget.full
        var from = (int)request.From;
        var count = (int)Math.Min(Math.Min(request.To + 1L, history.Count) - from, budget[seat]);
        budget[seat] -= (uint)count;
        for (var sent = 0; sent < count; sent += framesPerDatagram)
        {
            // room.repair.private
            send(seat, Codec.Encode(Slice(from + sent, Math.Min(framesPerDatagram, count - sent))));
        }
    }

    Frames Slice(int first, int count) => new((uint)first, history.GetRange(first, count));

    List<int> Remaining() => [.. Enumerable.Range(0, seats).Where(seat => !kicked[seat])];

    void Broadcast(ServerPacket packet)
    {
        var datagram = Codec.Encode(packet);
        foreach (var seat in Remaining()) send(seat, datagram);
    }

    /// <summary>room.kick.zero</summary>
    public void Kick(int seat)
    {
        kicked[seat] = true;
        pending[seat] = 0;
    }

    /// <summary>room.end.final</summary>
    public void End()
    {
        if (state == State.Running) state = State.Ended;
    }

    /// <summary>room.arbiter.report</summary>
    void Record(int seat, StateHash report)
    {
        if (state != State.Running || kicked[seat]) return;
        if (report.Frame >= history.Count || report.Frame < history.Count - HashWindow) return;
        if (!reports.TryGetValue(report.Frame, out var hashes)) reports[report.Frame] = hashes = new ulong?[seats];
        if (hashes[seat] != null) return;
        hashes[seat] = report.Hash;
        Judge(report.Frame, hashes);
    }

    void Judge(uint frame, ulong?[] hashes)
    {
        var remaining = Remaining();
        var voters = remaining.FindAll(seat => hashes[seat] != null);
        var majority = voters.GroupBy(seat => hashes[seat]).FirstOrDefault(same => 2 * same.Count() > remaining.Count);
        if (majority != null)
        {
            // room.arbiter.majority
            var losers = voters.FindAll(seat => hashes[seat] != majority.Key);
            losers.ForEach(Kick);
            losers.ForEach(seat => Broadcast(new KickNotice((uint)seat)));
        }
        else if (voters.Count == remaining.Count)
        {
            Broadcast(new Desync(frame)); // room.arbiter.desync
        }
    }
}

sealed class RoomSteps : IRole
{
    readonly Room room;
    JsonArray sent = [];

    public RoomSteps(JsonNode config) =>
        room = new Room(config.Int("seats"), config.Int("redundant_frames"), config.UInt("repair_budget"),
            (seat, packet) => sent.Add(new JsonObject { ["seat"] = seat, ["packet"] = Json.Hex(packet) }));

    public JsonObject Step(string op, JsonNode request)
    {
        sent = [];
        switch (op)
        {
            case "start": room.Start(); break;
            case "tick": room.Tick(); break;
            case "end": room.End(); break;
            case "kick": room.Kick(request.Int("seat")); break;
            case "receive": room.Receive(request.Int("seat"), request.Bytes("packet")); break;
            default: throw Json.UnknownOp(op);
        }
        return new() { ["send"] = sent };
    }
}
