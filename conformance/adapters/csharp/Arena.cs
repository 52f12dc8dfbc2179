#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace Tickspec;

sealed record UnitKind(string Name, float Speed, uint FullHealth, uint Damage, uint Cost);

sealed record Unit(ulong Id, uint Owner, uint Team, uint Kind, Vector2 Position, uint Health, Vector2? Target);

abstract record Command;
sealed record Idle : Command;
sealed record Move(Vector2 Target) : Command;
sealed record Attack(ulong EntityId) : Command;
sealed record Train(uint Kind) : Command;

sealed record Commands(uint First, List<Command> Items);
sealed record Resources(uint Player, uint Gold);
sealed record Snapshot(uint Tick, uint Ack, uint Queued, List<Unit> Units, List<Resources> Resources);

/// <summary>The game that the snapshot roles play (spec/arena.md). Positions are 32-bit floats.</summary>
sealed class Arena
{
    public const int MaxPlayers = 4;
    public const int MaxUnitsEach = 4;
    const uint StartGold = 100, MaxGold = 1000, Bounty = 10;

    public static readonly UnitKind[] Kinds = [new("scout", 5, 30, 10, 20), new("tank", 2, 100, 25, 50)];

    ulong nextId = 1;

    public List<Unit> Units { get; } = [];
    public uint[] Gold { get; }

    public Arena(int players)
    {
        Gold = [.. Enumerable.Repeat(StartGold, players)];
        for (uint player = 0; player < players; player++) Create(player, 0);
    }

    /// <summary>False for NaN too, since every comparison with it is.</summary>
    public static bool IsValid(Vector2 position) => MathF.Abs(position.X) <= 1024 && MathF.Abs(position.Y) <= 1024;

    public void Earn(uint player, uint gold) => Gold[player] = Math.Min(Gold[player] + gold, MaxGold);

    void Create(uint player, uint kind) =>
        Units.Add(new Unit(nextId++, player, player % 2, kind, new Vector2(100 * player, 0), Kinds[kind].FullHealth, null));

    /// <summary>Carries out the order, then moves each of the player's units one step.</summary>
    public void Apply(uint player, Command command)
    {
        if (command is Attack attack) Damage(player, attack.EntityId);
        if (command is Train train) Buy(player, train.Kind);
        for (var i = 0; i < Units.Count; i++)
        {
            if (Units[i].Owner == player) Units[i] = Advance(Units[i], command);
        }
    }

    /// <summary>What a command does to one of its player's units. This is the part that a client predicts.</summary>
    public static Unit Advance(Unit unit, Command command) => Step(command switch
    {
        Move move when IsValid(move.Target) => unit with { Target = move.Target }, // arena.move.target
        Attack => unit with { Target = null }, // arena.attack.damage
        _ => unit,
    });

    /// <summary>arena.move.step</summary>
    static Unit Step(Unit unit)
    {
        if (unit.Target is not { } target) return unit;
        var speed = Kinds[unit.Kind].Speed;
        var way = target - unit.Position;
        var distance = way.Length();
        return unit with { Position = distance <= speed ? target : unit.Position + way / distance * speed };
    }

    /// <summary>arena.attack.damage</summary>
    void Damage(uint player, ulong id)
    {
        var at = Units.FindIndex(unit => unit.Id == id && unit.Team != player % 2);
        if (at < 0) return;
        var damage = (uint)Units.Where(unit => unit.Owner == player).Sum(unit => Kinds[unit.Kind].Damage);
        if (damage < Units[at].Health)
        {
            Units[at] = Units[at] with { Health = Units[at].Health - damage };
            return;
        }
        // arena.attack.death
        Units.RemoveAt(at);
        Earn(player, Bounty);
    }

    /// <summary>arena.train.unit</summary>
    void Buy(uint player, uint kind)
    {
        if (kind >= Kinds.Length || Gold[player] < Kinds[kind].Cost) return;
        if (Units.Count(unit => unit.Owner == player) >= MaxUnitsEach) return;
        Gold[player] -= Kinds[kind].Cost;
        Create(player, kind);
    }
}

/// <summary>The arena's packets. A decoder gives null for a datagram that is dropped.</summary>
static class ArenaCodec
{
    public const int MaxCommands = 64;
    const uint CommandsMember = 5, SnapshotMember = 6;

    public static byte[] Encode(Commands commands)
    {
        var body = new Writer().Varint(1, commands.First);
        foreach (var command in commands.Items) body.Message(2, Write(command));
        return new Writer().Message(CommandsMember, body).ToArray();
    }

    public static byte[] Encode(Snapshot snapshot)
    {
        var body = new Writer().Varint(1, snapshot.Tick).Varint(2, snapshot.Ack).Varint(3, snapshot.Queued);
        foreach (var unit in snapshot.Units) body.Message(4, Write(unit));
        foreach (var (player, gold) in snapshot.Resources) body.Message(5, new Writer().Varint(1, player).Varint(2, gold));
        return new Writer().Message(SnapshotMember, body).ToArray();
    }

    static Writer Write(Vector2 position) => new Writer().Float(1, position.X).Float(2, position.Y);

    static Writer Write(Command command) => command switch
    {
        Move move => new Writer().Message(1, new Writer().Message(1, Write(move.Target))),
        Attack attack => new Writer().Message(2, new Writer().Varint(1, attack.EntityId)),
        Train train => new Writer().Message(3, new Writer().Varint(1, train.Kind)),
        _ => new Writer(),
    };

    static Writer Write(Unit unit)
    {
        var body = new Writer().Varint(1, unit.Id).Varint(2, unit.Owner).Varint(3, unit.Team).Varint(4, unit.Kind)
            .Message(5, Write(unit.Position)).Varint(6, unit.Health);
        return unit.Target is { } target ? body.Message(7, Write(target)) : body;
    }

    public static Commands? DecodeCommands(byte[] datagram) =>
        Message.DecodePacket(datagram, f => f.Number == CommandsMember ? ReadCommands(f.Message) : null);

    public static Snapshot? DecodeSnapshot(byte[] datagram) =>
        Message.DecodePacket(datagram, f => f.Number == SnapshotMember ? ReadSnapshot(f.Message) : null);

    static Commands ReadCommands(Message m) => new(m.UInt32(1), m.Repeated(2, f => f.Message.OneOf(ReadOrder) ?? new Idle()));

    static Command? ReadOrder(Field f) => f.Number switch
    {
        1 => new Move(ReadPosition(f.Message, 1) ?? Vector2.Zero),
        2 => new Attack(f.Message.UInt64(1)),
        3 => new Train(f.Message.UInt32(1)),
        _ => null,
    };

    static Snapshot ReadSnapshot(Message m) =>
        new(m.UInt32(1), m.UInt32(2), m.UInt32(3), m.Repeated(4, f => ReadUnit(f.Message)), m.Repeated(5, f => ReadResources(f.Message)));

    static Unit ReadUnit(Message m) =>
        new(m.UInt64(1), m.UInt32(2), m.UInt32(3), m.UInt32(4), ReadPosition(m, 5) ?? Vector2.Zero, m.UInt32(6), ReadPosition(m, 7));

    static Resources ReadResources(Message m) => new(m.UInt32(1), m.UInt32(2));

    static Vector2? ReadPosition(Message parent, uint number) =>
        parent.Last(number, f => f.Message) is { } m ? new Vector2(m.Float(1), m.Float(2)) : null;
}
