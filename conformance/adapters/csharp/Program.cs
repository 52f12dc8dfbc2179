using System.Text.Json.Nodes;
using Tickspec;

// How to make each role from its configuration.
var roles = new Dictionary<string, Func<JsonNode, IRole>>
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

string[] features =
[
    "repair_budget", "kick", "end", "arbiter", // role: room
    "arbiter", // role: lockstep_client
];

IRole? role = null;

Stdio.Serve(request =>
{
    var op = (string)request["op"]!;
    switch (op)
    {
        case "hello":
            return new JsonObject
            {
                ["protocol"] = 1,
                ["name"] = "csharp",
                ["roles"] = Json.List(roles.Keys, name => name),
                ["packets"] = "bytes",
                ["features"] = Json.List(features.Distinct(), name => name),
                ["stack"] = StackSteps.Hello(), // role: stack
                ["replica"] = ReplicaSteps.Hello(), // role: replica
            };
        case "reset":
            role = null;
            role = roles[(string)request["role"]!](request["config"] ?? new JsonObject());
            return [];
        default:
            return (role ?? throw new InvalidOperationException($"{op} before reset")).Step(op, request);
    }
});
