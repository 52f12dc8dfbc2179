#!/usr/bin/env bash
# `.ci/unity.sh DIR` compiles a C# starter within Unity's limits: C# 9, and .NET Standard 2.1 alone.
#
# The compiler is that of the `dotnet` on PATH. The reference assembly comes with .NET SDK 8 but not 10,
# so NETSTANDARD_SDK may name the folder of another SDK, which holds `packs`.
set -euo pipefail
shopt -s nullglob

refuse() {
    echo "unity.sh: $1" >&2
    exit 2
}

[ $# -eq 1 ] || refuse "usage: .ci/unity.sh DIR"
sources=("$1"/*.cs)
[ ${#sources[@]} -gt 0 ] || refuse "$1 holds no .cs files"

# Each line is `VERSION [FOLDER]`, and the newest is last.
sdk=$(dotnet --list-sdks | sed -nE '$ s/^([^ ]+) \[(.*)\]$/\2\/\1/p')
[ -n "$sdk" ] || refuse "dotnet has no SDK"
packs=${NETSTANDARD_SDK:-$sdk/../..}/packs
reference=$packs/NETStandard.Library.Ref/2.1.0/ref/netstandard2.1/netstandard.dll
[ -f "$reference" ] || refuse "$reference is missing: set NETSTANDARD_SDK to the folder of a .NET SDK 8"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for nullable in disable enable; do
    dotnet "$sdk/Roslyn/bincore/csc.dll" -nologo -noconfig -nostdlib -reference:"$reference" \
        -langversion:9 -nullable:$nullable -warn:9999 -warnaserror \
        -target:library -out:"$scratch/Starter.dll" "${sources[@]}"
done
echo "compiles as C# 9 for .NET Standard 2.1: $1"
