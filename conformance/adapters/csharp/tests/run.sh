#!/usr/bin/env bash
# Runs the NUnit tests under Mono. It needs `dotnet`, `tickspec`, and Debian's nunit-console.
set -euo pipefail

adapter=$(cd "$(dirname "$0")/.." && pwd)
sdk=$(dotnet --list-sdks | sed -nE '$ s/^([^ ]+) \[(.*)\]$/\2\/\1/p')
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

cp -L /usr/lib/cli/nunit.framework-2.6.3/nunit.framework.dll .
dotnet "$sdk/Roslyn/bincore/csc.dll" -nologo -noconfig -nostdlib -langversion:9 -warnaserror -target:library \
    -lib:/usr/lib/mono/4.5 -reference:mscorlib.dll,System.dll,System.Core.dll,nunit.framework.dll \
    -out:Tests.dll "$adapter"/{JsonNode,Role}.cs "$adapter"/tests/*.cs

tickspec new csharp --role frame_buffer tickspec-adapter >/dev/null
nunit-console -nologo Tests.dll

# With a bug in the netcode, the test must fail and show the report.
sed -i '/frame_buffer.add.old/d' tickspec-adapter/FrameBuffer.cs
if nunit-console -nologo -run=Tickspec.Tests.ConformanceTest Tests.dll >failed.log; then
    echo "the test passed a broken adapter"
    exit 1
fi
grep 'FAIL frame_buffer.add.old' failed.log || { cat failed.log; exit 1; }
