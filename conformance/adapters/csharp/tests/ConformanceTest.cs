using System.Diagnostics;
using System.IO;
using System.Text;
using System.Threading.Tasks;
using NUnit.Framework;

namespace Tickspec.Tests
{
    [TestFixture]
    public class ConformanceTest
    {
        // Relative to the working directory, which in Unity is the project's folder.
        const string AdapterFolder = "tickspec-adapter";
        const int LimitSeconds = 600;

        [Test]
        public void NetcodeConforms()
        {
            Run("dotnet", "build -c Release -o out");
            Run("tickspec", "check -- dotnet out/Adapter.dll");
        }

        static void Run(string program, string arguments)
        {
            var start = new ProcessStartInfo(program, arguments)
            {
                WorkingDirectory = Path.GetFullPath(AdapterFolder),
                UseShellExecute = false,
                CreateNoWindow = true,
                RedirectStandardOutput = true,
                RedirectStandardError = true,
                StandardOutputEncoding = Encoding.UTF8,
                StandardErrorEncoding = Encoding.UTF8,
            };
            using (var process = Process.Start(start))
            {
                // Read both pipes at once, since a program stops when either is full.
                var output = Task.Run(() => process.StandardOutput.ReadToEnd());
                var errors = Task.Run(() => process.StandardError.ReadToEnd());
                if (!process.WaitForExit(1000 * LimitSeconds))
                {
                    process.Kill();
                    Assert.Fail($"{program} did not end within {LimitSeconds} s");
                }
                if (process.ExitCode == 0) return;
                Assert.Fail($"{program} exited with {process.ExitCode}:\n{TextOf(output)}{TextOf(errors)}");
            }
        }

        // A process that outlives the program can hold its pipe open.
        static string TextOf(Task<string> pipe) => pipe.Wait(10000) ? pipe.Result : "(a pipe is still open)\n";
    }
}
