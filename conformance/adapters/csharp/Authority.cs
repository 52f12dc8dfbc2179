#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Tickspec;

/// <summary>The snapshot server (spec/authority.md). It calls <c>send</c> with a player and a datagram.</summary>
sealed class Authority(int playerCount, Action<uint, byte[]> send)
{
    const int MaxQueue = 128, MaxCredit = 128, MaxPerTick = 4;

    sealed class Player(uint number)
    {
        public readonly uint Number = number;
        public readonly Queue<Command> Queue = [];
        public uint Ack;
        public int Credit;
    }

    readonly Arena arena = new(playerCount);
    readonly List<Player> players = [.. Enumerable.Range(0, playerCount).Select(number => new Player((uint)number))];
    uint ticks;

    public void Receive(int sender, byte[] datagram)
    {
        // authority.packet.drop
        if (ArenaCodec.DecodeCommands(datagram) is not { First: > 0, Items.Count: <= ArenaCodec.MaxCommands } packet) return;

        var player = players[sender];
        long number = packet.First;
        foreach (var command in packet.Items)
        {
            // authority.queue.order, authority.queue.bound
            if (number == player.Ack + player.Queue.Count + 1 && player.Queue.Count < MaxQueue) player.Queue.Enqueue(command);
            number++;
        }
    }

    public void Tick()
    {
        ticks++;
        players.ForEach(ApplyCommands);
        players.ForEach(player => arena.Earn(player.Number, 1)); // authority.tick.income
        players.ForEach(SendSnapshot); // authority.snapshot.everyone
    }

    /// <summary>authority.credit.earn, authority.credit.limit</summary>
    void ApplyCommands(Player player)
    {
        player.Credit = Math.Min(player.Credit + 1, MaxCredit);
        for (var applied = 0; applied < MaxPerTick && player.Credit > 0 && player.Queue.Count > 0; applied++)
        {
            arena.Apply(player.Number, player.Queue.Dequeue()); // authority.command.owner
            player.Credit--;
            player.Ack++;
        }
    }

    /// <summary>authority.snapshot.ack, authority.snapshot.state</summary>
    void SendSnapshot(Player player)
    {
        var resources = players.ConvertAll(each => new Resources(each.Number, arena.Gold[each.Number]));
        send(player.Number, ArenaCodec.Encode(new Snapshot(ticks, player.Ack, (uint)player.Queue.Count, arena.Units, resources)));
    }
}

sealed class AuthoritySteps : IRole
{
    readonly Authority authority;
    JsonArray sent = [];

    public AuthoritySteps(JsonNode config) =>
        authority = new Authority(config.Int("players"),
            (player, packet) => sent.Add(new JsonObject { ["player"] = player, ["packet"] = Json.Hex(packet) }));

    public JsonObject Step(string op, JsonNode request)
    {
        sent = [];
        switch (op)
        {
            case "tick": authority.Tick(); break;
            case "receive": authority.Receive(request.Int("player"), request.Bytes("packet")); break;
            default: throw Json.UnknownOp(op);
        }
        return new() { ["send"] = sent };
    }
}
