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
        };

        static readonly string[] Features =
        {
            "repair_budget", "kick", "end", "arbiter", // role: room
            "arbiter", // role: lockstep_client
        };

        static IRole? role;

        static void Main() => Stdio.Serve(Handle);

        static JsonObject Handle(JsonNode request)
        {
            var op = request.Text("op");
            switch (op)
            {
                case "hello":
                    return Hello();
                case "reset":
                    role = null;
                    role = Roles[request.Text("role")](request["config"] ?? new JsonObject());
                    return new JsonObject();
                default:
                    if (role == null) throw new InvalidOperationException($"{op} before reset");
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
        };
    }
}
