using System;
using NUnit.Framework;

namespace Tickspec.Tests
{
    // Swedish has a decimal comma, and on some runtimes its own minus sign.
    [TestFixture, SetCulture("sv-SE")]
    public class JsonTest
    {
        static JsonNode RoundTrip(JsonNode value) => JsonNode.Parse(value.ToString());

        [TestCase("{\"a\":[1,-0.5,2E+3,true,false,null],\"b\":{},\"c\":[],\"\":\"\"}")]
        [TestCase("[18446744073709551615,-9223372036854775808]")]
        public void KeepsADocument(string text) => Assert.AreEqual(text, JsonNode.Parse(text).ToString());

        [Test]
        public void SkipsSpace() =>
            Assert.AreEqual("{\"a\":[1,2]}", JsonNode.Parse(" {\t\"a\" : [ 1 , 2 ] }\r\n").ToString());

        [Test]
        public void KeepsIntegersExact()
        {
            Assert.AreEqual(ulong.MaxValue, RoundTrip(ulong.MaxValue).AsULong());
            Assert.AreEqual(long.MinValue, RoundTrip(long.MinValue).AsLong());
            Assert.AreEqual(ulong.MaxValue, JsonNode.Parse("\"18446744073709551615\"").AsULong());
            Assert.AreEqual("[1,2,-3]", new JsonArray { (byte)1, (ushort)2, (short)-3 }.ToString());
        }

        [Test]
        public void KeepsFloatsExact()
        {
            var random = new Random(1);
            var bits = new byte[8];
            for (var i = 0; i < 20000; i++)
            {
                random.NextBytes(bits);
                var wide = BitConverter.ToDouble(bits, 0);
                var narrow = BitConverter.ToSingle(bits, 0);
                Assert.AreEqual(wide, RoundTrip(wide).AsDouble());
                Assert.AreEqual(narrow, (float)RoundTrip(narrow).AsDouble());
            }
        }

        [TestCase(double.NaN, "\"NaN\"")]
        [TestCase(double.PositiveInfinity, "\"Infinity\"")]
        [TestCase(double.NegativeInfinity, "\"-Infinity\"")]
        public void WritesNonFiniteFloatsAsStrings(double value, string text)
        {
            Assert.AreEqual(text, ((JsonNode)value).ToString());
            Assert.AreEqual(value, JsonNode.Parse(text).AsDouble());
        }

        [Test]
        public void KeepsEscapes()
        {
            const string text = "\"\\/\b\f\n\r\t\0\u00e9\ud83d\ude00";
            Assert.AreEqual(text, JsonNode.Parse(@"""\""\\\/\b\f\n\r\t\u0000\u00E9\ud83d\ude00""").AsString());
            Assert.AreEqual(text, RoundTrip(text).AsString());
        }

        [Test]
        public void RejectsBadText(
            [Values("", "{", "[1,]", "[1 2]", "{\"a\"}", "{\"a\":1,}", "{a:1}", "01", "1.", "-", "1e", "+1", "tru",
                "NaN", "1 1", "\"a", "\"\n\"", "\"\\", "\"\\x\"", "\"\\u12\"")] string text) =>
            Assert.Throws<FormatException>(() => JsonNode.Parse(text));

        [Test]
        public void SaysWhatIsWrong()
        {
            var syntax = Assert.Throws<FormatException>(() => JsonNode.Parse("[1;"));
            Assert.AreEqual("bad JSON at character 3: expected ',' or ']', but found \";\"", syntax.Message);
            var range = Assert.Throws<FormatException>(() => JsonNode.Parse("4294967296").AsUInt());
            Assert.AreEqual("expected a uint, but found 4294967296", range.Message);
            Assert.Throws<FormatException>(() => new JsonObject { ["packet"] = "abc" }.Bytes("packet"));
        }

        [Test]
        public void LimitsNesting()
        {
            var deepest = new string('[', JsonNode.MaxDepth) + new string(']', JsonNode.MaxDepth);
            Assert.AreEqual(deepest, JsonNode.Parse(deepest).ToString());
            Assert.Throws<FormatException>(() => JsonNode.Parse("[" + deepest + "]"));
            var cycle = new JsonArray();
            cycle.Add(cycle);
            Assert.Throws<InvalidOperationException>(() => cycle.ToString());
        }
    }
}
