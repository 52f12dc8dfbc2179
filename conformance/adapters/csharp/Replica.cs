#nullable enable

namespace Tickspec
{
    // Outside the namespace, this would lose to a project's own global Server or Client.
    using TrackGame;

    /// <summary>Wraps the game in TrackGame.cs as the <c>replica</c> role (spec/replica.md).</summary>
    sealed class ReplicaSteps : IRole
    {
        readonly int serverNode;
        readonly Server? server;
        Client? client;

        public ReplicaSteps(JsonNode config)
        {
            serverNode = config.Int("players");
            if (config.Int("node") == serverNode) server = new Server();
            else client = new Client(config.Int("node"));
        }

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
            ["max_datagram"] = Rules.MaxDatagram,
            ["pushes"] = true,
            ["leaves"] = true,
            ["rejoins"] = new JsonArray { "resume", "restart" },
            ["fuzz"] = true,
        };

        public JsonObject Step(string op, JsonNode request)
        {
            if (op != "step") throw Json.UnknownOp(op);
            // A restart needs nothing, since it is a new ReplicaSteps.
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
