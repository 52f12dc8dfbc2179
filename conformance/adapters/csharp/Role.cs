using System.Globalization;
using System.Text.Json;
using System.Text.Json.Nodes;

namespace Tickspec;

/// <summary>One instance of a role, from one <c>reset</c> to the next.</summary>
interface IRole
{
    /// <summary>Runs one step, and returns the fields of its reply.</summary>
    JsonObject Step(string op, JsonNode request);
}

/// <summary>The values of the stdio protocol. An absent number is 0, and an absent list is empty.</summary>
static class Json
{
    public static int Int(this JsonNode node, string key) => (int?)node[key] ?? 0;

    public static uint UInt(this JsonNode node, string key) => (uint?)node[key] ?? 0;

    public static long Long(this JsonNode node, string key) => (long?)node[key] ?? 0;

    /// <summary>A 64-bit number, which travels as a decimal string.</summary>
    public static ulong ULong(this JsonNode node, string key) =>
        ulong.Parse((string?)node[key] ?? "0", CultureInfo.InvariantCulture);

    /// <summary>A float, which travels as a string if it is not finite.</summary>
    public static double Double(this JsonNode node, string key) =>
        node[key]?.GetValueKind() == JsonValueKind.String
            ? double.Parse((string)node[key]!, CultureInfo.InvariantCulture)
            : (double?)node[key] ?? 0;

    public static byte[] Bytes(this JsonNode node, string key) => Convert.FromHexString((string?)node[key] ?? "");

    public static IEnumerable<JsonNode> Items(this JsonNode? list) => list?.AsArray().Select(item => item!) ?? [];

    public static uint[] Words(this JsonNode? list) => [.. list.Items().Select(word => (uint)word)];

    public static string Hex(byte[] bytes) => Convert.ToHexString(bytes);

    public static JsonArray List<T>(IEnumerable<T> items, Func<T, JsonNode> write) => new([.. items.Select(write)]);

    public static JsonArray List(IEnumerable<uint> words) => List(words, word => word);

    public static Exception UnknownOp(string op) => new NotSupportedException($"unknown op: {op}");
}
