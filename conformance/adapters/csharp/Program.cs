#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Tickspec
{
    static class Program
    {
        /// <summary>How to make each role from its configuration.</summary>
        static readonly Dictionary<string, Func<JsonNode, IRole>> Roles = new()
        {
            ["codec"] = config => new CodecSteps(config), // role: codec
            ["room"] = config => new RoomSteps(config), // role: room
            ["frame_buffer"] = _ => new FrameBufferSteps(), // role: frame_buffer
            ["lockstep_client"] = config => new LockstepClientSteps(config), // role: lockstep_client
            ["authority"] = config => new AuthoritySteps(config), // role: authority
            ["predictor"] = config => new PredictorSteps(config), // role: predictor
            ["stack"] = config => new StackSteps(config), // role: stack
            ["replica"] = config => new ReplicaSteps(config), // role: replica
            // only for world: ["replica"] = config => new WorldSteps(config),
        };

        static readonly string[] Features =
        {
            "repair_budget", "kick", "end", "arbiter", // role: room
            "arbiter", // role: lockstep_client
        };

        /// <summary>By the `node` of their requests, which only `many_nodes` brings.</summary>
        static readonly Dictionary<int, IRole> Running = new();

        static void Main() => Stdio.Serve(Handle);

        static JsonObject Handle(JsonNode request)
        {
            var op = request.Text("op");
            var node = request.Int("node");
            switch (op)
            {
                case "hello":
                    return Hello();
                case "reset":
                    Running.Remove(node);
                    Running[node] = Roles[request.Text("role")](request["config"] ?? new JsonObject());
                    return new JsonObject();
                default:
                    if (!Running.TryGetValue(node, out var role))
                        throw new InvalidOperationException($"{op} before reset");
                    return role.Step(op, request);
            }
        }

        static JsonObject Hello() => new()
        {
            ["protocol"] = 1,
            ["name"] = "csharp",
            ["roles"] = Json.List(Roles.Keys, name => name),
            ["packets"] = "bytes",
            ["features"] = Json.List(Features.Distinct(), name => name),
            ["stack"] = StackSteps.Hello(), // role: stack
            ["replica"] = ReplicaSteps.Hello(), // role: replica
            // only for world: ["replica"] = WorldSteps.Hello(),
        };
    }
}
