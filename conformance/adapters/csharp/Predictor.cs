#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Numerics;

namespace Tickspec;

sealed record PredictorConfig(uint Player, int TickMs, int DelayMs, int SmoothMs, float Threshold, float SnapDistance);

/// <summary>What the game draws. Each unit's position is where it is shown.</summary>
sealed record FrontendSnapshot(List<Unit> Units, List<Resources> Resources, double GameTime);

/// <summary>The snapshot client (spec/predictor.md). It calls <c>send</c> with each datagram.</summary>
sealed class Predictor(PredictorConfig config, Action<byte[]> send)
{
    const int MaxQueue = 16, MaxInputBuffer = 128, MaxKept = 32;
    const double MaxDeltaTime = 0.25;

    sealed class OwnUnit(Unit predicted)
    {
        public Unit Predicted = predicted;
        public Vector2 Offset;
        public long SmoothLeft;
    }

    // All times are in microseconds.
    readonly long tickTime = config.TickMs * 1000L, delay = config.DelayMs * 1000L, smoothTime = config.SmoothMs * 1000L;
    long leftOver, playback, ticks;

    readonly List<Command> queue = [];
    readonly List<Command> inputBuffer = []; // The commands numbered from Ack + 1.
    bool made;

    readonly List<Snapshot> kept = []; // Oldest first.
    Dictionary<ulong, OwnUnit> own = [];

    Snapshot? Newest => kept.LastOrDefault();
    uint Ack => Newest?.Ack ?? 0;

    public int Unacknowledged => inputBuffer.Count;
    public IEnumerable<Unit> Predicted => own.Values.Select(unit => unit.Predicted);

    // Making commands

    /// <summary>predictor.input.refuse: returns whether the order was accepted.</summary>
    public bool PredictInput(Command order)
    {
        if (order is Move move && !Arena.IsValid(move.Target)) return false;
        if (order is Train train && train.Kind >= Arena.Kinds.Length) return false;

        if (order is Move && queue is [.., Move]) queue[^1] = order;
        else if (queue.Count < MaxQueue) queue.Add(order);
        else return false;

        if (Issue()) SendCommands();
        return true;
    }

    /// <summary>predictor.command.each_tick, predictor.command.bound</summary>
    bool CanMake => !made && inputBuffer.Count < MaxInputBuffer;

    bool Issue()
    {
        if (!CanMake || queue.Count == 0) return false;
        Make(queue[0]);
        queue.RemoveAt(0);
        return true;
    }

    void EndTick()
    {
        Issue();
        if (CanMake) Make(new Idle());
        ticks++;
        made = ticks % 8 == 0 && Newest?.Queued >= 2; // predictor.command.pace
        Issue();
    }

    void Make(Command command)
    {
        inputBuffer.Add(command);
        foreach (var unit in own.Values) unit.Predicted = Arena.Advance(unit.Predicted, command); // predictor.input.predict
        made = true;
    }

    /// <summary>predictor.command.send</summary>
    void SendCommands()
    {
        if (inputBuffer.Count > 0) send(ArenaCodec.Encode(new Commands(Ack + 1, [.. inputBuffer.Take(ArenaCodec.MaxCommands)])));
    }

    // Time

    /// <summary>predictor.time.advance</summary>
    public void Update(double deltaTime)
    {
        if (Newest is not { } newest) return;
        if (!double.IsFinite(deltaTime) || deltaTime <= 0) return; // predictor.time.bad
        var elapsed = (long)Math.Round(Math.Min(deltaTime, MaxDeltaTime) * 1e6);

        leftOver += elapsed;
        if (leftOver >= tickTime)
        {
            for (; leftOver >= tickTime; leftOver -= tickTime) EndTick();
            SendCommands();
        }
        foreach (var unit in own.Values) Smooth(unit, elapsed);
        playback = Math.Min(playback + elapsed, TimeOf(newest)); // predictor.remote.clock
    }

    // Taking a snapshot

    public void Receive(byte[] datagram)
    {
        if (ArenaCodec.DecodeSnapshot(datagram) is not { } snapshot || !IsValid(snapshot)) return;
        if (snapshot.Tick <= (Newest?.Tick ?? 0) || snapshot.Ack < Ack) return; // predictor.snapshot.stale
        if (snapshot.Ack - Ack > inputBuffer.Count) return; // predictor.snapshot.future

        inputBuffer.RemoveRange(0, (int)(snapshot.Ack - Ack)); // predictor.snapshot.ack
        own = snapshot.Units.Where(unit => unit.Owner == config.Player).ToDictionary(unit => unit.Id, Reconcile);
        Keep(snapshot);
    }

    /// <summary>predictor.snapshot.invalid</summary>
    static bool IsValid(Snapshot snapshot) =>
        snapshot.Units.Count <= Arena.MaxPlayers * Arena.MaxUnitsEach
        && snapshot.Units.DistinctBy(unit => unit.Id).Count() == snapshot.Units.Count
        && snapshot.Units.All(IsValid)
        && snapshot.Resources.All(entry => entry.Player < Arena.MaxPlayers)
        && snapshot.Resources.DistinctBy(entry => entry.Player).Count() == snapshot.Resources.Count;

    static bool IsValid(Unit unit) =>
        Arena.IsValid(unit.Position) && Arena.IsValid(unit.Target ?? Vector2.Zero)
        && unit.Owner < Arena.MaxPlayers && unit.Team <= 255 && unit.Kind < Arena.Kinds.Length
        && unit.Health > 0 && unit.Health <= Arena.Kinds[unit.Kind].FullHealth;

    // Reconciling

    OwnUnit Reconcile(Unit confirmed)
    {
        var predicted = inputBuffer.Aggregate(confirmed, Arena.Advance); // predictor.reconcile.replay
        if (!own.TryGetValue(confirmed.Id, out var unit)) return new OwnUnit(predicted);

        var error = unit.Predicted.Position - predicted.Position;
        unit.Predicted = predicted;
        if (error.Length() <= config.Threshold) return unit; // predictor.reconcile.accept

        // predictor.reconcile.snap, predictor.reconcile.smooth
        var total = unit.Offset + error;
        unit.Offset = total.Length() > config.SnapDistance ? Vector2.Zero : total;
        unit.SmoothLeft = smoothTime;
        return unit;
    }

    /// <summary>predictor.smooth.monotonic, predictor.smooth.converge: a straight line to zero.</summary>
    static void Smooth(OwnUnit unit, long elapsed)
    {
        var left = Math.Max(unit.SmoothLeft - elapsed, 0);
        unit.Offset = left == 0 ? Vector2.Zero : unit.Offset * ((float)left / unit.SmoothLeft);
        unit.SmoothLeft = left;
    }

    // Remote units

    long TimeOf(Snapshot snapshot) => snapshot.Tick * tickTime;

    void Keep(Snapshot snapshot)
    {
        playback = Math.Max(playback, TimeOf(snapshot) - (Newest is null ? delay : 2 * delay)); // predictor.remote.clock
        kept.Add(snapshot);
        if (kept.Count > MaxKept) kept.RemoveAt(0); // predictor.remote.bound
    }

    /// <summary>predictor.remote.interpolate. The newest snapshot must hold the unit.</summary>
    Vector2 RemotePosition(ulong id)
    {
        (long Time, Vector2 Position)? before = null;
        foreach (var snapshot in kept)
        {
            if (snapshot.Units.Find(unit => unit.Id == id) is not { } sample) continue;
            var time = TimeOf(snapshot);
            if (time > playback)
            {
                return before is var (start, position)
                    ? InterpolatePosition(position, sample.Position, (double)(playback - start) / (time - start))
                    : sample.Position;
            }
            before = (time, sample.Position);
        }
        return before!.Value.Position; // predictor.remote.rest
    }

    /// <summary>predictor.remote.alpha</summary>
    public static Vector2 InterpolatePosition(Vector2 current, Vector2 target, double alpha) => alpha switch
    {
        >= 1 => target,
        > 0 => current + (target - current) * (float)alpha,
        _ => current,
    };

    // The view

    /// <summary>predictor.view.units</summary>
    public FrontendSnapshot GetFrontendSnapshot() => new(
        [.. (Newest?.Units ?? []).OrderBy(unit => unit.Id).Select(unit => unit with { Position = ShownPosition(unit.Id) })],
        Newest?.Resources ?? [],
        playback / 1e6);

    Vector2 ShownPosition(ulong id) => own.TryGetValue(id, out var unit) ? unit.Predicted.Position + unit.Offset : RemotePosition(id);
}

sealed class PredictorSteps : IRole
{
    readonly Predictor predictor;
    JsonArray sent = [];

    public PredictorSteps(JsonNode config) =>
        predictor = new Predictor(
            new PredictorConfig(config.UInt("player"), config.Int("tick_ms"), config.Int("delay_ms"), config.Int("smooth_ms"),
                (float)config.Double("threshold"), (float)config.Double("snap_distance")),
            packet => sent.Add(new JsonObject { ["packet"] = Json.Hex(packet) }));

    public JsonObject Step(string op, JsonNode request)
    {
        sent = [];
        var reply = new JsonObject { ["send"] = sent };
        switch (op)
        {
            case "predict_input": reply["accepted"] = predictor.PredictInput(ReadOrder(request["input"]!)); break;
            case "update": predictor.Update(request.Double("delta_time")); break;
            case "receive": predictor.Receive(request.Bytes("packet")); break;
            case "interpolate":
                var (current, target) = (ReadPosition(request["current"]), ReadPosition(request["target"]));
                return new() { ["position"] = Write(Predictor.InterpolatePosition(current, target, request.Double("alpha"))) };
            default: throw Json.UnknownOp(op);
        }
        reply["unacknowledged"] = predictor.Unacknowledged;
        reply["predicted"] = Json.List(predictor.Predicted, WritePlace);
        reply["view"] = Write(predictor.GetFrontendSnapshot());
        return reply;
    }

    static Command ReadOrder(JsonNode input) =>
        input["move"] is { } move ? new Move(ReadPosition(move["target"]))
        : input["attack"] is { } attack ? new Attack(attack.ULong("entity_id"))
        : input["train"] is { } train ? new Train(train.UInt("kind"))
        : throw new ArgumentException("the input holds no order");

    static Vector2 ReadPosition(JsonNode? p) => p is null ? Vector2.Zero : new((float)p.Double("x"), (float)p.Double("y"));

    static JsonObject Write(Vector2 position) => new() { ["x"] = position.X, ["y"] = position.Y };

    static JsonObject WritePlace(Unit unit) =>
        new() { ["id"] = unit.Id.ToString(CultureInfo.InvariantCulture), ["position"] = Write(unit.Position) };

    static JsonObject WriteShown(Unit unit)
    {
        var shown = WritePlace(unit);
        shown["health"] = Json.List([unit.Health, Arena.Kinds[unit.Kind].FullHealth]);
        shown["unit_type"] = Arena.Kinds[unit.Kind].Name;
        shown["team_id"] = unit.Team;
        return shown;
    }

    static JsonObject Write(FrontendSnapshot view) => new()
    {
        ["units"] = Json.List(view.Units, WriteShown),
        ["resources"] = Json.List(view.Resources, entry => new JsonObject { ["player"] = entry.Player, ["gold"] = entry.Gold }),
        ["game_time"] = view.GameTime,
    };
}
