#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Tickspec
{
    /// <summary>One instance of a role, from one <c>reset</c> to the next. For async steps, see StepContext.cs.</summary>
    interface IRole
    {
        /// <summary>Runs one step, and returns the fields of its reply.</summary>
        JsonObject Step(string op, JsonNode request);
    }

    /// <summary>The values of the stdio protocol. An absent number is 0, and an absent list is empty.</summary>
    static class Json
    {
        public static bool Bool(this JsonNode node, string key) => node[key]?.AsBool() ?? false;

        public static int Int(this JsonNode node, string key) => node[key]?.AsInt() ?? 0;

        public static uint UInt(this JsonNode node, string key) => node[key]?.AsUInt() ?? 0;

        public static long Long(this JsonNode node, string key) => node[key]?.AsLong() ?? 0;

        public static ulong ULong(this JsonNode node, string key) => node[key]?.AsULong() ?? 0;

        public static double Double(this JsonNode node, string key) => node[key]?.AsDouble() ?? 0;

        public static string Text(this JsonNode node, string key) => node[key]?.AsString() ?? "";

        public static byte[] Bytes(this JsonNode node, string key)
        {
            var hex = node.Text(key);
            if (hex.Length % 2 != 0 || !hex.All(Uri.IsHexDigit)) throw new FormatException($"{key} is not hex: {hex}");
            var bytes = new byte[hex.Length / 2];
            for (var i = 0; i < bytes.Length; i++)
            {
                bytes[i] = (byte)(16 * Uri.FromHex(hex[2 * i]) + Uri.FromHex(hex[2 * i + 1]));
            }
            return bytes;
        }

        public static IEnumerable<JsonNode> Items(this JsonNode? list) =>
            list?.AsArray().Select(item => item ?? throw new FormatException("a list holds null"))
            ?? Enumerable.Empty<JsonNode>();

        public static uint[] Words(this JsonNode? list) => list.Items().Select(word => word.AsUInt()).ToArray();

        public static string Hex(byte[] bytes) => BitConverter.ToString(bytes).Replace("-", "");

        public static JsonArray List<T>(IEnumerable<T> items, Func<T, JsonNode> write)
        {
            var list = new JsonArray();
            foreach (var item in items) list.Add(write(item));
            return list;
        }

        public static JsonArray List(IEnumerable<uint> words) => List(words, word => word);

        public static Exception UnknownOp(string op) => new NotSupportedException($"unknown op: {op}");
    }
}
