using System.Text.Json.Nodes;

namespace Tickspec;

/// <summary>The frames <c>From..=To</c>.</summary>
readonly record struct Gap(uint From, uint To);

/// <summary>Puts frames in order, and reports the first hole (spec/frame_buffer.md).</summary>
sealed class FrameBuffer(Action<Gap> report)
{
    readonly SortedDictionary<uint, uint[]> held = [];
    Gap? lastGap;

    // frame_buffer.state.counts
    public uint Next { get; private set; }
    public int Buffered => held.Count;

    /// <summary>Returns whether the frame was accepted.</summary>
    public bool Add(uint frame, uint[] inputs)
    {
        if (frame < Next) return false; // frame_buffer.add.old
        if (!held.TryAdd(frame, inputs)) return false; // frame_buffer.add.duplicate
        LookForGap(); // frame_buffer.add.accept
        return true;
    }

    /// <summary>frame_buffer.consume.next</summary>
    public (uint Frame, uint[] Inputs)? Consume()
    {
        if (!held.Remove(Next, out var inputs)) return null; // frame_buffer.consume.wait
        var frame = Next++;
        lastGap = null;
        LookForGap();
        return (frame, inputs);
    }

    /// <summary>frame_buffer.gap.report, frame_buffer.gap.quiet</summary>
    void LookForGap()
    {
        if (held.Count == 0 || held.ContainsKey(Next)) return;
        var gap = new Gap(Next, held.Keys.First() - 1);
        if (gap == lastGap) return;
        lastGap = gap;
        report(gap);
    }
}

sealed class FrameBufferSteps : IRole
{
    readonly FrameBuffer buffer;
    JsonArray gaps = [];

    public FrameBufferSteps() => buffer = new FrameBuffer(gap => gaps.Add(Json.List([gap.From, gap.To])));

    public JsonObject Step(string op, JsonNode request)
    {
        gaps = [];
        JsonObject reply = op switch
        {
            "add" => new() { ["accepted"] = buffer.Add(request.UInt("frame"), request["inputs"].Words()) },
            "consume" => buffer.Consume() is var (frame, inputs) ? new() { ["frame"] = frame, ["inputs"] = Json.List(inputs) } : [],
            _ => throw Json.UnknownOp(op),
        };
        reply["gaps"] = gaps;
        reply["next"] = buffer.Next;
        reply["buffered"] = buffer.Buffered;
        return reply;
    }
}
