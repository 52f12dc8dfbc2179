// Tests StepContext.cs and VirtualClock.cs. run.sh builds it into a `stack` starter.

#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Threading;
using System.Threading.Tasks;

namespace Tickspec.Tests
{
    /// <summary>The `stack` starter, with an async step, and packets that leave only when a timer has fired.</summary>
    sealed class TimedSteps : IAsyncRole
    {
        readonly StackSteps steps;
        bool maySend;

        public TimedSteps(JsonNode config)
        {
            steps = new StackSteps(config);
            SendNowAndThen(VirtualClock.Current);
        }

        public async Task<JsonObject> Step(string op, JsonNode request)
        {
            await Task.Yield();
            var reply = steps.Step(op, request);
            if (!maySend) reply["send"] = null;
            maySend = false;
            return reply;
        }

        async void SendNowAndThen(TimeProvider time)
        {
            while (true)
            {
                maySend = true;
                await Task.Delay(TimeSpan.FromMilliseconds(50), time);
            }
        }
    }

    /// <summary>A node that is put together as Program.cs does it.</summary>
    sealed class Node(Func<Task> body) : IAsyncRole
    {
        readonly StepContext context = new();
        IRole? clocked;

        public void At(long now)
        {
            clocked ??= new Clocked(() => this);
            context.Run(() => clocked.Step("step", new JsonObject { ["now"] = now }));
        }

        public async Task<JsonObject> Step(string op, JsonNode request)
        {
            await body().ConfigureAwait(false);
            return new JsonObject();
        }
    }

    static class StepsTest
    {
        static readonly List<string> Log = new();
        static readonly int LoopThread = Environment.CurrentManagedThreadId;

        static VirtualClock Clock => VirtualClock.Current;

        static TimeSpan Ms(int ms) => TimeSpan.FromMilliseconds(ms);

        static void Note(string text)
        {
            var onLoop = Environment.CurrentManagedThreadId == LoopThread;
            Log.Add($"{text}@{Clock.NowMs}{(onLoop ? "" : " on another thread")}");
        }

        static void Expect(string expected)
        {
            var actual = string.Join(" ", Log);
            Log.Clear();
            if (actual != expected) throw new Exception($"expected `{expected}`, but got `{actual}`");
        }

        /// <summary>A node whose first step starts <paramref name="start"/>, and does not await it.</summary>
        static Node Starting(Action start) => new(() =>
        {
            start();
            start = () => { };
            return Task.CompletedTask;
        });

        static void NoteError(Node node)
        {
            try
            {
                node.At(0);
            }
            catch (Exception error)
            {
                Note(error.GetType().Name);
            }
        }

        static void ContinuationsRunOnTheLoopBeforeTheReply()
        {
            new Node(async () =>
            {
                await Task.Run(() => { });
                Note("pool");
                await Task.Yield();
                Note("yield");
            }).At(1);
            Starting(async () =>
            {
                await Task.Yield();
                Note("unawaited");
            }).At(2);
            Expect("pool@1 yield@1 unawaited@2");
        }

        static void AnExceptionIsTheErrorOfItsStep()
        {
            NoteError(new Node(async () =>
            {
                await Task.Yield();
                throw new IOException();
            }));
            NoteError(Starting(async () =>
            {
                await Task.Yield();
                throw new FormatException();
            }));
            NoteError(new Node(() => Clock.Delay(1)));
            Expect("IOException@0 FormatException@0 TimeoutException@0");
        }

        static void APollingLoopSpansSteps()
        {
            var node = Starting(async () =>
            {
                while (Clock.NowMs < 20) await Task.Yield();
                Note("polled");
            });
            foreach (var now in new[] { 0, 10, 20 }) node.At(now);
            Expect("polled@20");
        }

        static void TimersFireInOrderAndOnceAfterAPause()
        {
            var node = Starting(async () =>
            {
                Clock.CreateTimer(_ => Note("period"), null, Ms(20), Ms(20));
                var stopped = Clock.CreateTimer(_ => Note("stopped"), null, Ms(19), Ms(0));
                await Task.Delay(Ms(18), Clock).ConfigureAwait(false);
                Note("delay");
                stopped.Dispose();
            });
            foreach (var now in new[] { 500, 517, 532, 539, 540, 905, 919, 920 }) node.At(now);
            Expect("delay@532 period@532 period@540 period@905 period@920");
        }

        static void EachNodeHasItsOwnTime()
        {
            var early = Starting(async () =>
            {
                var started = Clock.GetTimestamp();
                var date = Clock.GetUtcNow();
                await Clock.Delay(10);
                Note($"{Clock.GetElapsedTime(started).Milliseconds},{(Clock.GetUtcNow() - date).Milliseconds},{Clock.DeltaMs}");
            });
            early.At(0);
            Starting(() => Note($"{Clock.DeltaMs}")).At(9000);
            early.At(9);
            early.At(12);
            Expect("0@9000 12,12,3@12");
        }

        public static void Run()
        {
            ContinuationsRunOnTheLoopBeforeTheReply();
            AnExceptionIsTheErrorOfItsStep();
            APollingLoopSpansSteps();
            TimersFireInOrderAndOnceAfterAPause();
            EachNodeHasItsOwnTime();
            Console.WriteLine("async steps and the virtual clock work");
        }
    }
}
