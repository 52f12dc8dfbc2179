#nullable enable
using System;
using System.Collections.Generic;

namespace Tickspec
{
    // Outside the namespace, this would lose to a project's own global Game or Session.
    using Peers;

    /// <summary>Wraps the rollback library in Peers.cs as the `stack` role (spec/stack.md).</summary>
    sealed class RollbackSteps : IRole
    {
        const int InputDelay = 2;

        readonly int seat;
        readonly WatchedGame game;
        readonly Session session;
        int? lastInputFrame;

        public RollbackSteps(JsonNode config)
        {
            seat = config.Int("node");
            var players = config.Int("players");
            var inputDelay = config["settings"]?["input_delay"]?.AsInt() ?? InputDelay;
            game = new WatchedGame(players);
            session = new Session(game, seat, players, inputDelay);
        }

        public static JsonObject Hello() => new()
        {
            ["tick_ms"] = Session.FrameMs,
            ["max_players"] = 4,
            ["timeout_ms"] = Session.TimeoutMs,
            ["max_datagram"] = Session.MaxDatagram,
            ["reuse"] = true,
            ["many_nodes"] = true,
            // The rest are optional. Declare only those that your netcode has.
            ["idles"] = true,
            ["pauses"] = true,
            ["frame_ms"] = new JsonArray { 7, 33 },
            ["settings"] = new JsonObject
            {
                ["input_delay"] = new JsonObject { ["values"] = new JsonArray { InputDelay, 0, Session.MaxInputDelay } },
            },
            ["inputs"] = "exactly_once",
            ["detects_desyncs"] = true,
            ["recovery_ms"] = 1000,
        };

        public JsonObject Step(string op, JsonNode request)
        {
            if (op != "step") throw Json.UnknownOp(op);
            var now = request.Long("now");
            foreach (var arrival in request["receive"].Items())
            {
                session.Receive(now, arrival.Int("from"), arrival.Bytes("packet"));
            }
            if (request.Bool("spoil")) game.Wind++; // It is not saved, so no rollback undoes this.

            var took = session.Running && GiveInput(request.UInt("input"));
            var datagrams = session.Update(now);

            if (session.TimedOut) return new() { ["state"] = "disconnected" };
            var reply = new JsonObject
            {
                ["state"] = session.Running ? "playing" : "connecting",
                ["seat"] = seat,
                ["took"] = took,
                ["send"] = Json.List(datagrams, each => new JsonObject { ["to"] = each.To, ["packet"] = Json.Hex(each.Packet) }),
                ["desync"] = session.Desynced,
            };
            game.FinalFrames.Report(reply);
            return reply;
        }

        /// <summary>
        /// Returns whether the library took the token, which it does not say itself. It keeps the first input of each
        /// frame, even if that frame then has to wait. It still gets every token, as in a game, in case it wrongly
        /// keeps a later one.
        /// </summary>
        bool GiveInput(uint token)
        {
            var isFirst = session.Frame != lastInputFrame;
            lastInputFrame = session.Frame;
            session.AddLocalInput(token);
            return isFirst;
        }
    }

    /// <summary>The game, with a note of each frame that the library has it simulate.</summary>
    sealed class WatchedGame : Game
    {
        public WatchedGame(int players) : base(players) { }

        public FinalFrames FinalFrames { get; } = new(Session.MaxPrediction);

        public override void Advance(int frame, uint[] inputs)
        {
            base.Advance(frame, inputs);
            FinalFrames.Note(frame, inputs, Words.Checksum(Save()));
        }
    }

    /// <summary>
    /// Works out which frames are final, since few rollback libraries will say. A library guesses at most
    /// <c>window</c> frames. So once it has simulated frame N, frame N - <c>window</c> is final, just as it was last
    /// simulated.
    /// </summary>
    sealed class FinalFrames
    {
        readonly int window;
        readonly Dictionary<int, JsonObject> frames = new(); // Those not yet reported.
        int reported;
        int simulated;
        int repeated;

        public FinalFrames(int window) => this.window = window;

        /// <summary>Call this whenever the game has simulated a frame, in a rollback too.</summary>
        public void Note(int frame, uint[] inputs, JsonNode hash)
        {
            if (frame < simulated) repeated++;
            simulated = Math.Max(simulated, frame + 1);
            if (frame < reported) return; // Some libraries roll back further than they need.
            var tokens = Json.List(inputs, token => new JsonArray { token });
            frames[frame] = new() { ["frame"] = frame, ["inputs"] = tokens, ["hash"] = hash };
        }

        /// <summary>Call this at the end of a step, when no rollback is under way.</summary>
        public void Report(JsonObject reply)
        {
            var confirmed = new JsonArray();
            for (; reported + window < simulated; reported++)
            {
                confirmed.Add(frames[reported]);
                frames.Remove(reported);
            }
            reply["confirmed"] = confirmed;
            // The depth of a rollback shows how far it had guessed. Report it once for each new frame.
            if (confirmed.Count > 0) reply["predicted"] = repeated;
            repeated = 0;
        }
    }
}
