#nullable enable
using System;
using System.Linq;

namespace Tickspec
{
    /// <summary>
    /// Wraps the netcode in Peer.cs as the `stack` role (spec/stack.md). If yours has a server, declare it in
    /// <see cref="Hello"/>, and make one when `node` equals `players`. Its reply needs only `send`.
    /// </summary>
    sealed class StackSteps : IRole
    {
        /// <summary>A spectator has none.</summary>
        readonly int? seat;
        readonly Func<Peer> connect;
        Peer peer;

        /// <summary>Stands for the game's state, which every frame changes.</summary>
        uint game;

        public StackSteps(JsonNode config)
        {
            var (node, players) = (config.Int("node"), config.Int("players"));
            // Node `players` would be the server, so the spectators start after it.
            var spectators = Enumerable.Range(players + 1, config.Int("spectators"));
            seat = node < players ? node : null;
            connect = () => new Peer(node, players, Enumerable.Range(0, players).Concat(spectators));
            peer = connect();
        }

        public static JsonObject Hello() => new()
        {
            ["server"] = false,
            ["tick_ms"] = 33,
            ["input_bits"] = 32,
            ["max_players"] = Peer.MaxPlayers,
            ["timeout_ms"] = Peer.TimeoutMs,
            ["connect_timeout_ms"] = Peer.ConnectTimeoutMs,
            ["max_datagram"] = Peer.MaxDatagram,
            ["reuse"] = true,
            ["many_nodes"] = true,
            ["idles"] = true,
            ["pauses"] = true,
            ["leaves"] = true,
            ["spectators"] = 2,
            ["rejoins"] = new JsonArray { "resume", "restart" },
            ["rejoin_ms"] = Peer.TimeoutMs,
            ["inputs"] = "exactly_once",
        };

        public JsonObject Step(string op, JsonNode request)
        {
            if (op != "step") throw Json.UnknownOp(op);
            if (request.Bool("rejoin")) // A restart needs nothing, since it is a new StackSteps.
            {
                peer = connect();
                game = 0;
            }
            var now = request.Long("now");
            foreach (var arrival in request["receive"].Items())
            {
                peer.Receive(now, arrival.Int("from"), arrival.Int("connection"), arrival.Bytes("packet"));
            }
            peer.CheckLinks(now);
            if (peer.Disconnected) return new() { ["state"] = "disconnected" };

            var took = seat != null && peer.Take(request.UInt("input"));
            var confirmed = Json.List(peer.Confirm(), each => Play(each.Frame, each.Inputs));
            var leaving = request.Bool("leave");
            if (leaving) peer.Leave();
            var reply = new JsonObject
            {
                ["state"] = peer.Connected ? "playing" : "connecting",
                ["took"] = took,
                ["confirmed"] = confirmed,
                ["send"] = Json.List(peer.Packets(), each => new JsonObject
                {
                    ["to"] = each.To, // With no `connection`, it finds a peer that has rejoined meanwhile.
                    ["packet"] = Json.Hex(each.Packet),
                    ["label"] = leaving ? "goodbye" : "inputs",
                }),
            };
            if (seat != null) reply["seat"] = seat.Value;
            return reply;
        }

        JsonObject Play(int frame, uint[] inputs)
        {
            foreach (var input in inputs) game = unchecked(31 * game + input);
            return new()
            {
                ["frame"] = frame,
                ["inputs"] = Json.List(inputs, token => new JsonArray { token }),
                ["hash"] = game, // stack.state.agree
            };
        }
    }
}
