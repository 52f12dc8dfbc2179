#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Tickspec
{
    /// <summary>Gives a node a <see cref="VirtualClock"/> of its own, and moves it at the start of each step.</summary>
    sealed class Clocked : IRole
    {
        readonly VirtualClock clock = new();
        readonly Func<IRole> make;
        IRole? node;

        public Clocked(Func<IRole> make) => this.make = make;

        public JsonObject Step(string op, JsonNode request)
        {
            clock.Advance(request.Long("now"));
            // `now` may start anywhere, so a node that was made at `reset` would see its clock jump.
            node ??= make();
            return node.Step(op, request);
        }
    }

    /// <summary>
    /// Time and timers that follow a node's <c>now</c>. Nothing can make <c>DateTime.UtcNow</c>, <c>Stopwatch</c>,
    /// <c>Environment.TickCount</c> or a plain <c>Task.Delay</c> do that, so hand <see cref="Current"/> to your netcode
    /// in their place: as a <c>TimeProvider</c>, or in Unity's .NET, as <see cref="NowMs"/> and <see cref="Delay"/>.
    /// Have your stand-in for Unity's <c>Time</c> read <see cref="NowMs"/> and <see cref="DeltaMs"/>.
    /// </summary>
    sealed partial class VirtualClock
    {
        readonly List<Alarm> alarms = new();
        bool hasStarted;

        /// <summary>The clock of the node whose step is running.</summary>
        public static VirtualClock Current { get; private set; } = new();

        public long NowMs { get; private set; }

        /// <summary>The time since this node's last step.</summary>
        public long DeltaMs { get; private set; }

        /// <summary>Finishes at the start of a later step, so a step must not await it.</summary>
        public Task Delay(long ms)
        {
            var done = new TaskCompletionSource<bool>();
            new Alarm(this, () => done.SetResult(true)).Set(ms, periodMs: 0);
            return done.Task;
        }

        /// <summary>Fires each timer that is due, in order. After a pause it fires once, as a real one does.</summary>
        public void Advance(long nowMs)
        {
            Current = this;
            DeltaMs = hasStarted ? nowMs - NowMs : 0;
            NowMs = nowMs;
            hasStarted = true;
            foreach (var alarm in DueAlarms())
            {
                alarm.RingIfDue();
                StepContext.Running.RunPending();
            }
        }

        Alarm[] DueAlarms()
        {
            lock (alarms)
            {
                if (alarms.Count == 0) return Array.Empty<Alarm>();
                return alarms.Where(alarm => alarm.DueMs <= NowMs).OrderBy(alarm => alarm.DueMs).ToArray();
            }
        }

        /// <summary>A timer. Any thread may set one.</summary>
        sealed partial class Alarm
        {
            readonly VirtualClock clock;
            readonly Action callback;
            long periodMs;

            public Alarm(VirtualClock clock, Action callback)
            {
                this.clock = clock;
                this.callback = callback;
            }

            /// <summary>Null while it is stopped.</summary>
            public long? DueMs { get; private set; }

            /// <summary>A negative delay stops it, and it repeats only if the period is positive.</summary>
            public void Set(long delayMs, long periodMs)
            {
                lock (clock.alarms)
                {
                    this.periodMs = periodMs;
                    DueMs = delayMs < 0 ? null : clock.NowMs + delayMs;
                    clock.alarms.Remove(this);
                    if (DueMs != null) clock.alarms.Add(this);
                }
            }

            public void RingIfDue()
            {
                lock (clock.alarms)
                {
                    // An earlier timer of this step may have stopped it, or put it off.
                    if (DueMs is not long dueMs || dueMs > clock.NowMs) return;
                    var lateMs = clock.NowMs - dueMs;
                    Set(periodMs > 0 ? periodMs - lateMs % periodMs : Timeout.Infinite, periodMs);
                }
                // With no context, what follows ConfigureAwait(false) runs here too, and not on the thread pool.
                var context = SynchronizationContext.Current;
                SynchronizationContext.SetSynchronizationContext(null);
                try
                {
                    callback();
                }
                finally
                {
                    SynchronizationContext.SetSynchronizationContext(context);
                }
            }
        }
    }

#if NET8_0_OR_GREATER
    // Task.Delay, PeriodicTimer and CancellationTokenSource each take a TimeProvider.
    sealed partial class VirtualClock : TimeProvider
    {
        public override long TimestampFrequency => 1000;

        public override TimeZoneInfo LocalTimeZone => TimeZoneInfo.Utc;

        // Neither starts at 0, which netcode often takes to mean "never".
        public override long GetTimestamp() => 1_000_000_000 + NowMs;

        public override DateTimeOffset GetUtcNow() => DateTimeOffset.FromUnixTimeMilliseconds(2_000_000_000_000 + NowMs);

        public override ITimer CreateTimer(TimerCallback callback, object? state, TimeSpan dueTime, TimeSpan period)
        {
            var alarm = new Alarm(this, () => callback(state));
            alarm.Change(dueTime, period);
            return alarm;
        }

        sealed partial class Alarm : ITimer
        {
            bool isDisposed;

            public bool Change(TimeSpan dueTime, TimeSpan period)
            {
                if (isDisposed) return false;
                Set((long)dueTime.TotalMilliseconds, (long)period.TotalMilliseconds);
                return true;
            }

            public void Dispose()
            {
                isDisposed = true;
                Set(Timeout.Infinite, periodMs: 0);
            }

            public ValueTask DisposeAsync()
            {
                Dispose();
                return ValueTask.CompletedTask;
            }
        }
    }
#endif
}
