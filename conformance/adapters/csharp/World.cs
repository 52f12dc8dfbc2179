#nullable enable
using System.Collections.Generic;
using System.Linq;

namespace Tickspec
{
    // Outside the namespace, this would lose to a project's own global Server or Client.
    using Monsters;

    /// <summary>Wraps the game in Monsters.cs as a replica's world (spec/replica.md).</summary>
    sealed class WorldSteps : IRole
    {
        readonly int node;
        readonly int players;
        readonly Server? server;
        Client client = new();

        public WorldSteps(JsonNode config)
        {
            node = config.Int("node");
            players = config.Int("players");
            if (node == players) server = new Server();
        }

        public static JsonObject World() => new()
        {
            ["changes"] = new JsonArray { "spawn", "kill", "hurt", "hide", "show" },
            ["commands"] = new JsonArray { "shoot" },
            ["settle_ms"] = 0, // It sends in every tick, and shows what comes at once.
            ["events"] = "exactly_once",
            ["delivery"] = "exactly_once",
        };

        /// <summary>For a game that has only this world.</summary>
        public static JsonObject Hello() => new()
        {
            ["avatars"] = false,
            ["world"] = World(),
            ["tick_ms"] = 50,
            ["max_players"] = 4,
            ["reuse"] = true,
            ["many_nodes"] = true,
            ["leaves"] = true,
            ["rejoins"] = new JsonArray { "resume", "restart" },
            ["fuzz"] = true,
        };

        public JsonObject Step(string op, JsonNode request)
        {
            if (op != "step") throw Json.UnknownOp(op);
            if (request.Bool("rejoin")) client = new Client();
            return server != null ? ServerStep(server, request) : ClientStep(request);
        }

        /// <summary>Lets `pick` make every choice, and ignores a change that does not apply.</summary>
        void Change(Server server, string what, int pick)
        {
            var player = pick % players;
            if (what == "spawn")
            {
                var newcomer = new Monster();
                if (pick % 3 == 1) newcomer.HiddenFrom.Add(player); // It lies in wait.
                server.Spawn(newcomer);
            }
            if (server.Monsters.Count == 0) return;
            var (number, monster) = server.Monsters.ElementAt(pick % server.Monsters.Count);
            if (what == "kill") server.Kill(number);
            if (what == "hurt") server.Hurt(number);
            if (what == "hide") monster.HiddenFrom.Add(player);
            if (what == "show") monster.HiddenFrom.Remove(player);
        }

        JsonObject ServerStep(Server server, JsonNode request)
        {
            var deaths = server.Deaths;
            var commands = new JsonArray();
            foreach (var change in request["changes"].Items()) Change(server, change.Text("what"), change.Int("pick"));
            foreach (var arrival in request["receive"].Items())
            {
                var player = arrival.Int("from");
                foreach (var shot in server.Receive(player, arrival.Int("connection"), arrival.Bytes("packet"))) commands.Add($"{player}-{shot}");
            }
            foreach (var player in request["leave"].Items()) server.Remove(player.AsInt());
            var reply = new JsonObject { ["send"] = Json.List(server.Tick(), each => Send(each.Player, each.Connection, each.Message)) };
            if (!request["changes"].Items().Any() && commands.Count == 0) return reply; // All is as before.

            var hidden = new JsonObject();
            for (var player = 0; player < players; player++)
            {
                var unseen = server.Monsters.Where(each => each.Value.HiddenFrom.Contains(player));
                hidden[$"{player}"] = Json.List(unseen, each => $"m{each.Key}");
            }
            reply["world"] = Entities(server.Monsters.ToDictionary(each => each.Key, each => each.Value.Hp));
            reply["hidden"] = hidden;
            reply["events"] = Json.List(Enumerable.Range(deaths + 1, server.Deaths - deaths), death => death);
            reply["commands"] = commands;
            return reply;
        }

        JsonObject ClientStep(JsonNode request)
        {
            var commands = new JsonArray();
            foreach (var command in request["changes"].Items())
            {
                var targets = client.Monsters.Keys.DefaultIfEmpty().ToList();
                commands.Add($"{node}-{client.Shoot(targets[command.Int("pick") % targets.Count])}");
            }
            var events = request["receive"].Items().SelectMany(arrival => client.Receive(arrival.Bytes("packet"))).ToList();
            var reply = new JsonObject
            {
                ["send"] = Json.List(client.Tick(), message => Send(players, 0, message)),
                ["commands"] = commands,
                ["events"] = Json.List(events, death => death),
            };
            if (!client.IsIn || (!request["receive"].Items().Any() && commands.Count == 0)) return reply;

            var world = Entities(client.Monsters);
            foreach (var shot in client.Flying) world[$"?shot-{shot}"] = new JsonObject();
            reply["world"] = world;
            return reply;
        }

        static JsonObject Entities(IDictionary<int, int> monsters)
        {
            var world = new JsonObject();
            foreach (var (number, hp) in monsters) world[$"m{number}"] = new JsonObject { ["hp"] = hp };
            return world;
        }

        static JsonObject Send(int to, int connection, byte[] message) =>
            new() { ["to"] = to, ["connection"] = connection, ["packet"] = Json.Hex(message), ["reliable"] = true };
    }
}
