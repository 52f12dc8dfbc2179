#nullable enable
using System;
using System.Linq;

namespace Tickspec
{
    // Outside the namespace, this would lose to a project's own global Server or Client.
    using TrackGame;

    /// <summary>
    /// The <c>replica</c> role (spec/replica.md): the avatars below, and the world in World.cs, on one connection. To
    /// begin with avatars alone, take <c>world</c> out of <c>Hello</c>, and have Program.cs use <c>AvatarSteps</c>.
    /// </summary>
    sealed class ReplicaSteps : IRole
    {
        /// <summary>The first byte of a packet says whose it is.</summary>
        readonly (string Mark, IRole Steps)[] channels;

        public ReplicaSteps(JsonNode config) =>
            channels = new (string, IRole)[] { ("00", new AvatarSteps(config)), ("01", new WorldSteps(config)) };

        public static JsonObject Hello() => new()
        {
            ["tick_ms"] = Rules.TickMs,
            ["max_players"] = Rules.MaxPlayers,
            ["reuse"] = true,
            ["many_nodes"] = true,
            // Declare only those of the rest that your game has.
            ["predict_ms"] = 1000, // MaxPending ticks, less the wait for a snapshot.
            ["coast_ms"] = (Rules.TopSpeed - 1) * Rules.TickMs,
            ["smooth"] = true,
            ["actions"] = "exactly_once",
            ["max_speed"] = Rules.TopSpeed * 1000.0 / Rules.TickMs,
            ["max_datagram"] = Rules.MaxDatagram + 1, // With the byte for its channel.
            ["pushes"] = true,
            ["leaves"] = true,
            ["rejoins"] = new JsonArray { "resume", "restart" },
            ["fuzz"] = true,
            ["world"] = WorldSteps.World(),
        };

        public JsonObject Step(string op, JsonNode request)
        {
            var arrivals = request["receive"].Items().ToLookup(arrival => Unmark(arrival));
            var reply = new JsonObject();
            var sends = new JsonArray();
            foreach (var (mark, steps) in channels)
            {
                request["receive"] = Json.List(arrivals[mark], arrival => arrival);
                foreach (var (field, value) in steps.Step(op, request).Fields) reply[field] = value;
                foreach (var send in reply["send"].Items())
                {
                    send["packet"] = mark + send.Text("packet");
                    sends.Add(send);
                }
            }
            reply["send"] = sends;
            return reply;
        }

        /// <summary>Takes the first byte off a packet, and returns it.</summary>
        static string Unmark(JsonNode arrival)
        {
            var packet = arrival.Text("packet");
            var length = Math.Min(2, packet.Length);
            arrival["packet"] = packet.Substring(length);
            return packet.Substring(0, length);
        }
    }

    /// <summary>Wraps the game in TrackGame.cs.</summary>
    sealed class AvatarSteps : IRole
    {
        readonly int serverNode;
        readonly Server? server;
        Client? client;

        public AvatarSteps(JsonNode config)
        {
            serverNode = config.Int("players");
            if (config.Int("node") == serverNode) server = new Server();
            else client = new Client(config.Int("node"));
        }

        public JsonObject Step(string op, JsonNode request)
        {
            if (op != "step") throw Json.UnknownOp(op);
            // A restart needs nothing, since it is a new AvatarSteps.
            if (request.Bool("rejoin")) client = new Client(client!.Player);
            return server != null ? ServerStep(server, request) : ClientStep(client!, request);
        }

        static JsonObject ServerStep(Server server, JsonNode request)
        {
            foreach (var arrival in request["receive"].Items())
            {
                server.Receive(arrival.Int("from"), arrival.Int("connection"), arrival.Bytes("packet"));
            }
            foreach (var player in request["push"].Items()) server.Push(player.AsInt());
            foreach (var player in request["leave"].Items()) server.Remove(player.AsInt());
            return new()
            {
                ["send"] = Json.List(server.Tick(request.UInt("now")), each => Send(each.Player, each.Connection, each.Datagram)),
                ["entities"] = Json.List(server.Avatars(), each => Entity(each.Key, each.Value.X, each.Value.Shots)),
            };
        }

        JsonObject ClientStep(Client client, JsonNode request)
        {
            foreach (var arrival in request["receive"].Items()) client.Receive(arrival.Bytes("packet"));
            var direction = request.Int("move") switch { 1 => Buttons.Right, -1 => Buttons.Left, _ => Buttons.None };
            var action = request.Bool("action");
            var accepted = client.GiveInput(direction | (action ? Buttons.Fire : Buttons.None));
            var reply = new JsonObject
            {
                ["took"] = accepted && action,
                ["send"] = new JsonArray { Send(serverNode, 0, client.Tick()) },
                ["entities"] = Json.List(client.Draw(), each => Entity(each.Key, each.Value.X, each.Value.Shots)),
            };
            if (client.Joined) reply["own"] = client.Player;
            return reply;
        }

        static JsonObject Send(int to, int connection, byte[] packet) =>
            new() { ["to"] = to, ["connection"] = connection, ["packet"] = Json.Hex(packet) };

        static JsonObject Entity(int id, double x, uint actions) =>
            new() { ["id"] = id, ["x"] = x, ["actions"] = actions };
    }
}
