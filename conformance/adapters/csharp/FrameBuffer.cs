#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Tickspec
{
    /// <summary>Puts frames in order, and reports the first hole (spec/frame_buffer.md).</summary>
    sealed class FrameBuffer
    {
        readonly Action<uint, uint> report;
        readonly SortedDictionary<uint, uint[]> held = new();
        (uint From, uint To)? lastGap;

        /// <summary>It calls <c>report</c> with the first and last frames of a hole.</summary>
        public FrameBuffer(Action<uint, uint> report) => this.report = report;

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
            var gap = (From: Next, To: held.Keys.First() - 1);
            if (gap == lastGap) return;
            lastGap = gap;
            report(gap.From, gap.To);
        }
    }

    sealed class FrameBufferSteps : IRole
    {
        readonly FrameBuffer buffer;
        JsonArray gaps = new();

        public FrameBufferSteps() => buffer = new FrameBuffer((from, to) => gaps.Add(new JsonArray { from, to }));

        public JsonObject Step(string op, JsonNode request)
        {
            gaps = new();
            JsonObject reply = op switch
            {
                "add" => new() { ["accepted"] = buffer.Add(request.UInt("frame"), request["inputs"].Words()) },
                "consume" => Consume(),
                _ => throw Json.UnknownOp(op),
            };
            reply["gaps"] = gaps;
            reply["next"] = buffer.Next;
            reply["buffered"] = buffer.Buffered;
            return reply;
        }

        JsonObject Consume()
        {
            var next = buffer.Consume();
            if (next == null) return new();
            return new() { ["frame"] = next.Value.Frame, ["inputs"] = Json.List(next.Value.Inputs) };
        }
    }
}
