#!/usr/bin/env bash
# Builds tickspec for Windows, and uses each of its main commands under Wine, outside the checkout.
# It needs Debian on x86-64, micromamba and Python 3, and installs the rest, for which it needs root.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
cache=${TICKSPEC_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tickspec-ci}
toolchain=$cache/rust-1.88-wine
go=$cache/go-nocgo-1.26
target=x86_64-pc-windows-msvc
export CARGO_TARGET_DIR=$cache/builds-wine
built=$CARGO_TARGET_DIR/$target/debug

# Installs packages of conda-forge in the folder $1, unless that has been done to the end before.
from_conda() {
    local folder=$1
    shift
    [ ! -e "$folder/.complete" ] || return 0
    rm -rf "$folder"
    micromamba create -q -y -p "$folder" -c conda-forge "$@"
    touch "$folder/.complete"
}

install_tools() {
    local packages=(wine wine64 gcc-mingw-w64-x86-64-win32 iproute2)
    if ! dpkg -s "${packages[@]}" >/dev/null 2>&1; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${packages[@]}" >/dev/null
    fi
    from_conda "$toolchain" --no-deps rust=1.88 rust-std-x86_64-unknown-linux-gnu=1.88 "rust-std-$target=1.88"
    from_conda "$go" go-nocgo=1.26
}

# Builds one program of the package here, for the target that is released. Microsoft's libraries cannot be
# installed on Linux, so MinGW's start-up code and import libraries stand in for them.
build() {
    local libraries=$CARGO_TARGET_DIR/libraries mingw=/usr/x86_64-w64-mingw32/lib name
    mkdir -p "$libraries"
    for name in advapi32 bcrypt dbghelp kernel32 ntdll ole32 oleaut32 shell32 user32 userenv ws2_32; do
        ln -sf "$mingw/lib$name.a" "$libraries/$name.lib"
    done
    ln -sf "$mingw/libucrt.a" "$libraries/msvcrt.lib"
    ln -sf "$mingw/libmingwex.a" "$libraries/legacy_stdio_definitions.lib"
    local link=(
        /lldmingw /debug:none "/libpath:$libraries"
        "$mingw/crt2.o" "$mingw/libmingw32.a" "$mingw/libucrt.a" "$mingw/libmingwex.a"
        "$(x86_64-w64-mingw32-gcc -print-libgcc-file-name)"
        /alternatename:__chkstk=___chkstk_ms /alternatename:__image_base__=__ImageBase
        # Microsoft's runtime defines these two. Only their addresses are used, so any symbol will do.
        /alternatename:_fltused=_tls_index '/alternatename:??_7type_info@@6B@=_tls_index'
    )
    PATH=$toolchain/bin:$PATH CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=gcc \
        CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_PROFILE_DEV_DEBUG=false \
        cargo rustc -q --locked --target "$target" "$@" -- -C linker=rust-lld "${link[@]/#/-Clink-arg=}"
}

make_prefix() {
    local library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
    [ ! -e "$library" ] || return 0
    wine wineboot --init
    # Rust's standard library takes random bytes from this library, which Wine 8 lacks.
    printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >random.def
    x86_64-w64-mingw32-gcc -shared random.def -o "$library"
}

# Runs the words after $1, which must exit with that code. Their output is left in `output`.
exits() {
    local expected=$1 code=0
    shift
    "$@" >output 2>&1 </dev/null || code=$?
    if [ "$code" -ne "$expected" ]; then
        cat output
        echo "exit code $code, and not $expected: $*"
        return 1
    fi
    echo "exit code $code: $*"
}

says() {
    grep -qF -- "$1" output || { cat output; echo "that does not say: $1"; return 1; }
}

tickspec() {
    wine tickspec "$@"
}

# Has cmd.exe run the replay command that was just printed, which must find the rule $1 broken again.
replays() {
    grep -m1 -o '[^ ]*tickspec[^ ]* replay .*' output >replay.bat
    cat replay.bat
    exits 1 wine cmd /c replay.bat
    says "FAIL $1"
}

try_check() {
    exits 0 tickspec check --engine vectors
    exits 0 tickspec check --engine vectors --role room,predictor -- tickspec adapter
    exits 0 tickspec check --case stack/outage -- tickspec adapter
    exits 1 tickspec check --case room/tail --out 'saved failures' -- tickspec adapter --fault room-short-tail
    replays room.tail.length
    exits 0 tickspec replay 'saved failures' -- tickspec adapter
    exits 0 tickspec new python --role room python
    exits 3 tickspec check -- 'python\adapter.py'
    says 'needs its interpreter'
}

build_go() {
    PATH=$go/bin:$PATH GOOS=windows GOTOOLCHAIN=local GOPROXY=off CGO_ENABLED=0 GOCACHE=$cache/go-cache \
        go build -C "$1" -buildvcs=false
}

try_server() {
    local folder="O'Brien's server"
    local flags=(--server "\"$folder\\game\" server {port}" --driver "'$folder/game.exe' driver")
    exits 0 tickspec new go --role driver "$folder"
    build_go "$folder"
    exits 0 tickspec doctor "${flags[@]}"
    exits 0 tickspec run --cases 6 --jobs 2 "${flags[@]}"

    # The planted bug credits player 0's inputs to player 1. Everyone is told the same, so it breaks only one rule.
    sed -i 's/p.send(frame)/p.send(strings.Replace(frame, " 0:", " 1:", 1))/' "$folder/server.go"
    build_go "$folder"
    exits 1 tickspec run --cases 1 "${flags[@]}"
    replays server.inputs.offered
}

try_game() {
    exits 0 tickspec run --cases 3 --timeout-ms 2000 -- ggrs-game '{peers}' '{node}'
}

try_udp() {
    local lines
    exec {lines}< <(tickspec serve --listen 127.0.0.1:5000 --frames 600 </dev/null)
    # Its first line says that it listens.
    read -r -u "$lines" _
    exits 0 tickspec probe 127.0.0.1:5000
}

# Echoes by UDP and by TCP through a proxy, which must delay each way by 3 ms.
try_proxy() {
    python3 - "$built/tickspec.exe" <<'PYTHON'
import signal
import socket
import statistics
import subprocess
import sys
import time

SERVER = ("127.0.0.1", 6000)
PROXY = ("127.0.0.1", 6001)
socket.setdefaulttimeout(20)
datagrams = socket.socket(type=socket.SOCK_DGRAM)
datagrams.bind(SERVER)
calls = socket.create_server(SERVER)
flags = "--listen 127.0.0.1:6001 --to 127.0.0.1:6000 --delay 3 --time 120".split()
command = ["wine", sys.argv[1], "proxy", *flags]
proxy = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
proxy.stdout.readline()


def echo(name, client, server):
    trips_ms = []
    for number in range(100):
        message = bytes([number])
        began = time.monotonic()
        client.send(message)
        received, sender = server.recvfrom(64)
        if sender:
            server.sendto(received, sender)
        else:
            server.send(received)
        assert client.recv(64) == message
        trips_ms.append((time.monotonic() - began) * 1000)
    median = statistics.median(trips_ms)
    print(f"{name} through the proxy: a median round trip of {median:.1f} ms")
    assert median >= 4


player = socket.socket(type=socket.SOCK_DGRAM)
player.connect(PROXY)
echo("UDP", player, datagrams)
caller = socket.create_connection(PROXY)
echo("TCP", caller, calls.accept()[0])
# Wine turns this into Ctrl-C.
proxy.send_signal(signal.SIGINT)
print(proxy.communicate(timeout=20)[0].decode(), end="")
assert proxy.returncode == 0
PYTHON
}

under_wine() {
    # Wine would offer to fetch Mono and Gecko, add menu entries, and wait in a debugger after a crash.
    export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,winedbg.exe=' WINEDEBUG=-all
    export WINEPREFIX=$cache/wine-prefix WINEPATH=Z:${built//\//\\}
    unset DISPLAY WAYLAND_DISPLAY
    scratch=$(mktemp -d)
    trap 'wineserver -k; rm -rf "$scratch"' EXIT
    cd "$scratch"
    mkdir -p "$WINEPREFIX"
    wineserver -p
    make_prefix
    for part in "$@"; do "try_$part"; done
    echo "tickspec runs under $(wine --version)"
}

if [ "${1:-}" = --confined ]; then
    shift
    under_wine "$@"
    exit
fi

[ $# -gt 0 ] || set -- check server game udp proxy
install_tools
(cd "$root" && build -p tickspec --bin tickspec)
(cd "$root/games/ggrs" && build)
# ggrs listens on every address, so everything gets a network of its own, which has only loopback.
unshare -rn sh -c 'ip link set lo up && exec "$@"' - "$0" --confined "$@"
