#nullable enable
using System;
using System.IO;
using System.Text;

namespace Tickspec
{
    /// <summary>The stdio loop (spec/stdio.md). It knows no netcode.</summary>
    static class Stdio
    {
        /// <summary>Answers each line of stdin with one line of stdout, until stdin ends.</summary>
        public static void Serve(Func<JsonNode, JsonObject> handle)
        {
            // The netcode's own output must not land inside a reply, or pass for one.
            Console.SetOut(Console.Error);

            // Raw streams, so that neither the console's code page nor its newline matters.
            using var input = Console.OpenStandardInput();
            using var output = new BufferedStream(Console.OpenStandardOutput(), 1 << 16);
            var chunk = new byte[1 << 16];
            var line = new MemoryStream();

            for (int count; (count = input.Read(chunk)) > 0;)
            {
                var rest = chunk.AsSpan(0, count);
                for (int end; (end = rest.IndexOf((byte)'\n')) >= 0; rest = rest[(end + 1)..])
                {
                    line.Write(rest[..end]);
                    AnswerLine();
                }
                line.Write(rest);
                output.Flush(); // stdio.reply.line: the input has run dry, so the next read may wait.
            }
            AnswerLine();

            void AnswerLine()
            {
                var text = Encoding.UTF8.GetString(line.ToArray()).TrimStart('\uFEFF').Trim();
                line.SetLength(0);
                if (text.Length > 0) output.Write(Encoding.UTF8.GetBytes(Answer(text, handle) + "\n"));
            }
        }

        static string Answer(string line, Func<JsonNode, JsonObject> handle)
        {
            JsonNode? id = null;
            try
            {
                var request = JsonNode.Parse(line) ?? throw new FormatException("the request is null");
                id = request["id"];
                var reply = handle(request);
                reply["id"] = id;
                return reply.ToString();
            }
            catch (Exception error) // stdio.reply.alive
            {
                return new JsonObject { ["id"] = id, ["error"] = error.ToString() }.ToString();
            }
        }
    }
}
