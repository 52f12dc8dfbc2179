#nullable enable
using System;
using System.Collections.Concurrent;
using System.Diagnostics;
using System.Threading;
using System.Threading.Tasks;

namespace Tickspec
{
    /// <summary>Implement this in place of <see cref="IRole"/> if your step is <c>async</c>.</summary>
    interface IAsyncRole : IRole
    {
        new Task<JsonObject> Step(string op, JsonNode request);

        JsonObject IRole.Step(string op, JsonNode request) => StepContext.Running.Finish(Step(op, request));
    }

    /// <summary>
    /// Runs one node's continuations on the loop's thread, in order and within that node's steps, so that a run
    /// repeats exactly. As in Unity, to block on an unfinished task with <c>Result</c> or <c>Wait</c> may deadlock.
    /// </summary>
    sealed class StepContext : SynchronizationContext
    {
        /// <summary>How long a step may wait for another thread. The runner's own limit is 5 s.</summary>
        static readonly TimeSpan Patience = TimeSpan.FromSeconds(3);

        /// <summary>A loop round <c>Task.Yield</c> never runs dry, so what is left waits for the next step.</summary>
        const int MaxRounds = 100;

        readonly BlockingCollection<Action> pending = new();

        public static StepContext Running =>
            Current as StepContext ?? throw new InvalidOperationException("this is not the thread of a step");

        public override void Post(SendOrPostCallback callback, object? state) => pending.Add(() => callback(state));

        public override SynchronizationContext CreateCopy() => this;

        /// <summary>Calls <paramref name="step"/>, and then the continuations that it has made ready.</summary>
        public T Run<T>(Func<T> step)
        {
            SetSynchronizationContext(this);
            var result = step();
            RunPending();
            return result;
        }

        /// <summary>An exception in an <c>async void</c> method comes out here, as the step's error.</summary>
        public void RunPending()
        {
            for (var round = 0; round < MaxRounds && pending.Count > 0; round++)
            {
                for (var left = pending.Count; left > 0 && pending.TryTake(out var next); left--) next();
            }
        }

        /// <summary>Runs continuations until <paramref name="task"/> has finished.</summary>
        public T Finish<T>(Task<T> task)
        {
            var awaiter = task.GetAwaiter();
            if (task.IsCompleted) return awaiter.GetResult();

            awaiter.OnCompleted(() => { }); // This wakes the loop if the task ends on another thread.
            var waited = Stopwatch.StartNew();
            while (!task.IsCompleted)
            {
                var left = Patience - waited.Elapsed;
                if (left <= TimeSpan.Zero) throw NeverFinished();
                if (pending.TryTake(out var next, left)) next();
            }
            return awaiter.GetResult();
        }

        static Exception NeverFinished() => new TimeoutException(
            "the step awaits something that has not finished. No packet arrives and no virtual time passes until a step "
            + "returns, so keep such a task in a field, and look at it in later steps.");
    }
}
