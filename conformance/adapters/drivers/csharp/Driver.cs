using System.Collections.Concurrent;
using System.Net;
using System.Net.Sockets;
using System.Text.Json.Nodes;

// Plays one player against Server.cs. Call your own client from `Obey`, and report what it is told.
sealed class Driver
{
    // What your server does. Leave out what it does not, and that goes untested.
    const string Hello = """
        {"ev":"hello","players":3,"first_frame":0,"tick_ms":50,"timeout_ms":4000,"leaves":true,"rejoins":true,"rooms":true,"raw":true,"promises":["once","ordered","all"]}
        """;
    const int MaxInputsPerPacket = 100;

    readonly long key = Random.Shared.NextInt64();
    readonly List<uint> tokens = [];
    UdpClient? socket;
    int room;
    int inputsTaken;
    int nextFrame;
    bool isPlaying;
    long heardAt;
    long sentAt;

    public void Run()
    {
        Console.WriteLine(Hello);
        var requests = new BlockingCollection<string>();
        Task.Run(() =>
        {
            while (Console.ReadLine() is { } line) requests.Add(line);
            requests.CompleteAdding();
        });
        while (!requests.IsCompleted)
        {
            while (requests.TryTake(out var line, socket == null ? Timeout.Infinite : 0)) Obey(JsonNode.Parse(line)!);
            Update();
        }
    }

    void Obey(JsonNode request)
    {
        switch ((string?)request["op"])
        {
            case "join":
                room = (int)request["room"]!;
                Connect(request["ports"]!);
                break;
            case "input":
                tokens.Add((uint)request["token"]!);
                break;
            case "rejoin":
                Connect(request["ports"]!);
                break;
            case "raw":
                SendBytes(Convert.FromHexString((string)request["hex"]!));
                break;
            case "leave":
                Send(Kind.Leave, _ => { });
                socket = null;
                break;
        }
    }

    void Connect(JsonNode ports)
    {
        socket = new UdpClient("127.0.0.1", (int)ports.AsObject().First().Value!);
        heardAt = Environment.TickCount64;
        isPlaying = false;
    }

    void Update()
    {
        IPEndPoint? sender = null;
        if (socket != null && Packets.Receive(socket, ref sender) is { } packet) Take(packet);
        if (socket == null) return;
        if (Environment.TickCount64 - heardAt > Packets.TimeoutMs) Close("the server is silent");
        if (Environment.TickCount64 - sentAt < Packets.TickMs) return;
        sentAt = Environment.TickCount64;
        if (isPlaying) Send(Kind.Inputs, WriteInputs);
        else Send(Kind.Join, packet => packet.Write(room));
    }

    void WriteInputs(BinaryWriter packet)
    {
        var waiting = tokens.Skip(inputsTaken).Take(MaxInputsPerPacket).ToList();
        packet.Write(nextFrame);
        packet.Write(inputsTaken);
        packet.Write((byte)waiting.Count);
        waiting.ForEach(packet.Write);
    }

    void Take(BinaryReader packet)
    {
        heardAt = Environment.TickCount64;
        var kind = (Kind)packet.ReadByte();
        if (kind == Kind.Refused) Close("the server has no seat for it");
        if (kind != Kind.Frames) return;
        int seat = packet.ReadByte();
        if (!isPlaying) Report("playing", $"\"seat\":{seat}");
        isPlaying = true;
        inputsTaken = Math.Max(inputsTaken, packet.ReadInt32());
        var first = packet.ReadInt32();
        foreach (var frame in Enumerable.Range(first, packet.ReadByte()))
        {
            var inputs = new List<string>();
            for (int left = packet.ReadByte(); left > 0; left--) inputs.Add($"[{packet.ReadByte()},{packet.ReadUInt32()}]");
            if (frame == nextFrame) nextFrame++;
            Report("frame", $"\"frame\":{frame},\"inputs\":[{string.Join(',', inputs)}]");
        }
    }

    void Close(string why)
    {
        socket = null;
        Report("closed", $"\"why\":\"{why}\"");
    }

    void Send(Kind kind, Action<BinaryWriter> write)
    {
        var bytes = Packets.Build(kind, packet =>
        {
            packet.Write(key);
            write(packet);
        });
        Report("sent", $"\"hex\":\"{Convert.ToHexString(bytes)}\"");
        SendBytes(bytes);
    }

    void SendBytes(byte[] bytes)
    {
        try
        {
            socket?.Send(bytes);
        }
        catch (SocketException error)
        {
            Console.Error.WriteLine(error.Message);
        }
    }

    // A run starts hundreds of drivers, and JsonSerializer would double the cost of each.
    static void Report(string ev, string fields) => Console.WriteLine($"{{\"ev\":\"{ev}\",{fields}}}");
}
