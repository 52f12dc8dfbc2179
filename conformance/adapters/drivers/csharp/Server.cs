using System.Net;
using System.Net.Sockets;

// A small frame-sync server over UDP, to stand in for yours. Both sides repeat all that is not acknowledged.
sealed class Server(int port)
{
    const int Players = 3;
    // These two keep a datagram within the usual MTU.
    const int MaxInputsPerFrame = 8;
    const int MaxFramesPerPacket = 10;

    sealed class Player(Room room, IPEndPoint address)
    {
        public readonly Room Room = room;
        public readonly Queue<uint> Tokens = new();
        public IPEndPoint Address = address;
        public long HeardAt = Environment.TickCount64;
        public int InputsTaken;
        public int NextFrame;
    }

    sealed class Room
    {
        public readonly List<Player> Seats = [];
        public readonly List<(byte Seat, uint Token)[]> Frames = [];

        public bool HasStarted => Seats.Count == Players;
    }

    readonly UdpClient socket = new(new IPEndPoint(IPAddress.Loopback, port));
    readonly Dictionary<int, Room> rooms = [];
    readonly Dictionary<long, Player> players = [];
    // A late copy of a join must not seat a player who has gone.
    readonly HashSet<long> goneKeys = [];

    public void Run()
    {
        Console.WriteLine("tickspec ready");
        var nextTick = Environment.TickCount64;
        while (true)
        {
            IPEndPoint? sender = null;
            try
            {
                if (Packets.Receive(socket, ref sender) is { } packet) Take(packet, sender!);
            }
            catch (EndOfStreamException)
            {
                Console.WriteLine("a datagram is too short");
            }
            if (Environment.TickCount64 < nextTick) continue;
            nextTick += Packets.TickMs;
            Tick();
        }
    }

    void Take(BinaryReader packet, IPEndPoint sender)
    {
        var kind = (Kind)packet.ReadByte();
        var key = packet.ReadInt64();
        if (kind == Kind.Join && !players.ContainsKey(key) && !goneKeys.Contains(key)) Seat(key, packet.ReadInt32(), sender);
        if (!players.TryGetValue(key, out var player))
        {
            socket.Send(Packets.Build(Kind.Refused), sender);
            return;
        }
        // The key says who it is, so a player may come back from another address.
        player.Address = sender;
        player.HeardAt = Environment.TickCount64;
        if (kind == Kind.Inputs) TakeInputs(player, packet);
        if (kind == Kind.Leave) Drop(key);
    }

    void Seat(long key, int number, IPEndPoint address)
    {
        rooms.TryAdd(number, new Room());
        var room = rooms[number];
        if (room.HasStarted) return;
        players[key] = new Player(room, address);
        room.Seats.Add(players[key]);
    }

    static void TakeInputs(Player player, BinaryReader packet)
    {
        player.NextFrame = Math.Clamp(packet.ReadInt32(), player.NextFrame, player.Room.Frames.Count);
        var first = packet.ReadInt32();
        var count = packet.ReadByte();
        for (var index = 0; index < count; index++)
        {
            var token = packet.ReadUInt32();
            if (first + index != player.InputsTaken) continue;
            player.Tokens.Enqueue(token);
            player.InputsTaken++;
        }
    }

    void Drop(long key)
    {
        players.Remove(key, out var player);
        goneKeys.Add(key);
        if (!player!.Room.HasStarted) player.Room.Seats.Remove(player);
    }

    void Tick()
    {
        foreach (var (key, player) in players)
        {
            if (Environment.TickCount64 - player.HeardAt > Packets.TimeoutMs) Drop(key);
        }
        foreach (var (number, room) in rooms)
        {
            if (!room.Seats.Any(players.ContainsValue)) rooms.Remove(number);
            else if (room.HasStarted) room.Frames.Add([.. room.Seats.SelectMany(NextInputs)]);
        }
        foreach (var player in players.Values)
        {
            var packet = player.Room.HasStarted ? FramesFor(player) : Packets.Build(Kind.Wait);
            socket.Send(packet, player.Address);
        }
    }

    static IEnumerable<(byte, uint)> NextInputs(Player player, int seat)
    {
        for (var taken = 0; taken < MaxInputsPerFrame && player.Tokens.TryDequeue(out var token); taken++)
        {
            yield return ((byte)seat, token);
        }
    }

    static byte[] FramesFor(Player player) => Packets.Build(Kind.Frames, packet =>
    {
        var frames = player.Room.Frames.Skip(player.NextFrame).Take(MaxFramesPerPacket).ToList();
        packet.Write((byte)player.Room.Seats.IndexOf(player));
        packet.Write(player.InputsTaken);
        packet.Write(player.NextFrame);
        packet.Write((byte)frames.Count);
        foreach (var frame in frames)
        {
            packet.Write((byte)frame.Length);
            foreach (var (seat, token) in frame)
            {
                packet.Write(seat);
                packet.Write(token);
            }
        }
    });
}
