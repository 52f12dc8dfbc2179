// JSON values, with their reader and writer, since Unity has no System.Text.Json.

#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Tickspec
{
    /// <summary>A JSON value. JSON's null is C#'s. Reading one as the wrong type throws.</summary>
    abstract class JsonNode
    {
        /// <summary>A stack overflow cannot be caught, so deeper nesting is an error.</summary>
        public const int MaxDepth = 64;

        public static JsonNode? Parse(string text) => new JsonReader(text).ReadDocument();

        /// <summary>The value as one line of JSON.</summary>
        public override string ToString() => new JsonWriter().WriteDocument(this);

        /// <summary>A field of an object, or null if it is absent.</summary>
        public JsonNode? this[string key]
        {
            get => AsObject().Fields.TryGetValue(key, out var value) ? value : null;
            set => AsObject().Fields[key] = value;
        }

        public JsonObject AsObject() => this as JsonObject ?? throw Expected("an object");

        public JsonArray AsArray() => this as JsonArray ?? throw Expected("a list");

        public string AsString() => (this as JsonString)?.Value ?? throw Expected("a string");

        public bool AsBool() => (this as JsonBool)?.Value ?? throw Expected("true or false");

        public int AsInt() =>
            int.TryParse(Digits, Whole, Invariant, out var value) ? value : throw Expected("an int");

        public uint AsUInt() =>
            uint.TryParse(Digits, Whole, Invariant, out var value) ? value : throw Expected("a uint");

        public long AsLong() =>
            long.TryParse(Digits, Whole, Invariant, out var value) ? value : throw Expected("a long");

        public ulong AsULong() =>
            ulong.TryParse(Digits, Whole, Invariant, out var value) ? value : throw Expected("a ulong");

        public double AsDouble() =>
            double.TryParse(Digits, NumberStyles.Float, Invariant, out var value) ? value : throw Expected("a number");

        // Each unsigned type needs its own conversion, or the compiler cannot choose between long and ulong.
        public static implicit operator JsonNode(ushort value) => new JsonNumber(value.ToString(Invariant));
        public static implicit operator JsonNode(int value) => new JsonNumber(value.ToString(Invariant));
        public static implicit operator JsonNode(uint value) => new JsonNumber(value.ToString(Invariant));
        public static implicit operator JsonNode(long value) => new JsonNumber(value.ToString(Invariant));
        public static implicit operator JsonNode(ulong value) => new JsonNumber(value.ToString(Invariant));
        public static implicit operator JsonNode(bool value) => new JsonBool(value);
        public static implicit operator JsonNode(string value) => new JsonString(value);

        // These many digits round-trip on every runtime, which the default format does not.
        public static implicit operator JsonNode(float value) => Real(value, "G9");
        public static implicit operator JsonNode(double value) => Real(value, "G17");

        const NumberStyles Whole = NumberStyles.AllowLeadingSign;
        static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;

        /// <summary>The protocol sends 64-bit numbers, NaN and the infinities as strings.</summary>
        string? Digits => (this as JsonNumber)?.Text ?? (this as JsonString)?.Value;

        static JsonNode Real(double value, string format)
        {
            var text = value.ToString(format, Invariant);
            if (double.IsFinite(value)) return new JsonNumber(text);
            return new JsonString(text);
        }

        FormatException Expected(string type)
        {
            var found = ToString();
            if (found.Length > 60) found = found.Substring(0, 60) + "...";
            return new FormatException($"expected {type}, but found {found}");
        }
    }

    sealed class JsonObject : JsonNode
    {
        public readonly Dictionary<string, JsonNode?> Fields = new();
    }

    sealed class JsonArray : JsonNode, IEnumerable<JsonNode?>
    {
        readonly List<JsonNode?> items = new();

        public int Count => items.Count;

        public void Add(JsonNode? item) => items.Add(item);

        public IEnumerator<JsonNode?> GetEnumerator() => items.GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
    }

    sealed class JsonString : JsonNode
    {
        /// <summary>Code with no nullable references may pass null, which is written as JSON's.</summary>
        public readonly string? Value;

        public JsonString(string? value) => Value = value;
    }

    /// <summary>A number is kept as text, since no one type holds every integer and float exactly.</summary>
    sealed class JsonNumber : JsonNode
    {
        public readonly string Text;

        public JsonNumber(string text) => Text = text;
    }

    sealed class JsonBool : JsonNode
    {
        public readonly bool Value;

        public JsonBool(bool value) => Value = value;
    }

    sealed class JsonReader
    {
        readonly string text;
        int at;

        public JsonReader(string text) => this.text = text;

        public JsonNode? ReadDocument()
        {
            var value = ReadValue(0);
            SkipSpace();
            if (at < text.Length) throw Expected("the end of the text");
            return value;
        }

        JsonNode? ReadValue(int depth)
        {
            SkipSpace();
            if (Next == '{' || Next == '[')
            {
                if (depth == JsonNode.MaxDepth) throw Expected($"at most {JsonNode.MaxDepth} levels of nesting");
                if (Next == '{') return ReadObject(depth + 1);
                return ReadArray(depth + 1);
            }
            if (Next == '"') return new JsonString(ReadString());
            if (Next == '-' || NextIsDigit) return ReadNumber();
            if (Take("true")) return new JsonBool(true);
            if (Take("false")) return new JsonBool(false);
            if (Take("null")) return null;
            throw Expected("a value");
        }

        JsonObject ReadObject(int depth)
        {
            var result = new JsonObject();
            Take('{');
            if (TakeAfterSpace('}')) return result;
            do
            {
                SkipSpace();
                var key = ReadString();
                if (!TakeAfterSpace(':')) throw Expected("':'");
                result.Fields[key] = ReadValue(depth);
            } while (TakeAfterSpace(','));
            if (!Take('}')) throw Expected("',' or '}'");
            return result;
        }

        JsonArray ReadArray(int depth)
        {
            var result = new JsonArray();
            Take('[');
            if (TakeAfterSpace(']')) return result;
            do
            {
                result.Add(ReadValue(depth));
            } while (TakeAfterSpace(','));
            if (!Take(']')) throw Expected("',' or ']'");
            return result;
        }

        JsonNumber ReadNumber()
        {
            var start = at;
            Take('-');
            if (!Take('0')) SkipDigits();
            if (Take('.')) SkipDigits();
            if (Take('e') || Take('E'))
            {
                if (!Take('+')) Take('-');
                SkipDigits();
            }
            return new JsonNumber(text.Substring(start, at - start));
        }

        string ReadString()
        {
            if (!Take('"')) throw Expected("a string");
            var plain = ReadUnescaped();
            if (Take('"')) return plain;

            var result = new StringBuilder(plain);
            while (Take('\\')) result.Append(ReadEscape()).Append(ReadUnescaped());
            if (!Take('"')) throw Expected("a closing quote");
            return result.ToString();
        }

        string ReadUnescaped()
        {
            var start = at;
            while (Next >= ' ' && Next != '"' && Next != '\\') at++;
            return text.Substring(start, at - start);
        }

        char ReadEscape()
        {
            if (Take('u')) return ReadCodeUnit();
            var index = "\"\\/bfnrt".IndexOf(Next);
            if (index < 0) throw Expected("an escape");
            at++;
            return "\"\\/\b\f\n\r\t"[index];
        }

        char ReadCodeUnit()
        {
            var code = 0;
            for (var end = at + 4; at < end; at++)
            {
                if (!Uri.IsHexDigit(Next)) throw Expected("a hex digit");
                code = 16 * code + Uri.FromHex(Next);
            }
            return (char)code;
        }

        /// <summary>NUL stands for the end of the text, since JSON allows it nowhere.</summary>
        char Next => at < text.Length ? text[at] : '\0';

        bool NextIsDigit => Next >= '0' && Next <= '9';

        void SkipDigits()
        {
            if (!NextIsDigit) throw Expected("a digit");
            while (NextIsDigit) at++;
        }

        void SkipSpace()
        {
            while (Next == ' ' || Next == '\t' || Next == '\r' || Next == '\n') at++;
        }

        bool Take(char wanted)
        {
            if (Next != wanted) return false;
            at++;
            return true;
        }

        bool Take(string word)
        {
            if (string.CompareOrdinal(text, at, word, 0, word.Length) != 0) return false;
            at += word.Length;
            return true;
        }

        bool TakeAfterSpace(char wanted)
        {
            SkipSpace();
            return Take(wanted);
        }

        FormatException Expected(string what)
        {
            var found = at < text.Length ? new JsonString(Next.ToString()).ToString() : "the end of the text";
            return new FormatException($"bad JSON at character {at + 1}: expected {what}, but found {found}");
        }
    }

    sealed class JsonWriter
    {
        readonly StringBuilder text = new();

        public string WriteDocument(JsonNode value)
        {
            WriteValue(value, 0);
            return text.ToString();
        }

        void WriteValue(JsonNode? value, int depth)
        {
            if (depth == JsonNode.MaxDepth && value is JsonObject or JsonArray)
            {
                throw new InvalidOperationException($"a value holds itself, or nests over {JsonNode.MaxDepth} levels");
            }
            switch (value)
            {
                case JsonObject fields: WriteObject(fields, depth + 1); break;
                case JsonArray items: WriteArray(items, depth + 1); break;
                case JsonString { Value: string content }: WriteString(content); break;
                case JsonNumber number: text.Append(number.Text); break;
                case JsonBool flag: text.Append(flag.Value ? "true" : "false"); break;
                default: text.Append("null"); break;
            }
        }

        void WriteObject(JsonObject value, int depth)
        {
            text.Append('{');
            var separator = "";
            foreach (var field in value.Fields)
            {
                text.Append(separator);
                WriteString(field.Key);
                text.Append(':');
                WriteValue(field.Value, depth);
                separator = ",";
            }
            text.Append('}');
        }

        void WriteArray(JsonArray value, int depth)
        {
            text.Append('[');
            var separator = "";
            foreach (var item in value)
            {
                text.Append(separator);
                WriteValue(item, depth);
                separator = ",";
            }
            text.Append(']');
        }

        void WriteString(string value)
        {
            text.Append('"');
            foreach (var letter in value)
            {
                if (letter == '"' || letter == '\\') text.Append('\\').Append(letter);
                else if (letter < ' ') text.Append("\\u").Append(((int)letter).ToString("x4"));
                else text.Append(letter);
            }
            text.Append('"');
        }
    }
}
