#!/usr/bin/env bash
# Tests async steps and the virtual clock. It needs `dotnet` and `tickspec`.
set -euo pipefail

tests=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

tickspec new csharp --role stack . >/dev/null
cp "$tests/StepsTest.cs" .
# One build serves both as the tests and as an adapter.
sed -i -e 's/new StackSteps/new Tests.TimedSteps/' \
    -e 's/Main() => \(.*\)/Main(string[] test) { if (test.Length > 0) Tests.StepsTest.Run(); else \1 }/' Program.cs
grep -q TimedSteps Program.cs
dotnet build -v q -c Release -o out >log || { cat log; exit 1; }

dotnet out/Adapter.dll test </dev/null | grep work
{ tickspec doctor -- dotnet out/Adapter.dll && tickspec check --engine vectors -- dotnet out/Adapter.dll; } >log || { cat log; exit 1; }
tail -1 log
