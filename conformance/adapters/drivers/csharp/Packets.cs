using System.Net;
using System.Net.Sockets;

// The first byte of a datagram. A client's goes on with its key, which it has chosen at random.
enum Kind : byte
{
    // The room's number.
    Join,
    // The first frame that it lacks, the number of its first input here, and a list of tokens.
    Inputs,
    Leave,
    // From the server: the room is not yet full.
    Wait,
    // The seat, how many of its inputs the server has, the number of the first frame here, and a list of frames.
    // A frame is a list of seats and tokens, and a list begins with its length.
    Frames,
    Refused,
}

static class Packets
{
    public const int TickMs = 50;
    public const int TimeoutMs = 4000;

    public static byte[] Build(Kind kind, Action<BinaryWriter>? write = null)
    {
        var bytes = new MemoryStream();
        bytes.WriteByte((byte)kind);
        write?.Invoke(new BinaryWriter(bytes));
        return bytes.ToArray();
    }

    // Waits a moment for a datagram.
    public static BinaryReader? Receive(UdpClient socket, ref IPEndPoint? sender)
    {
        try
        {
            var isReady = socket.Client.Poll(TimeSpan.FromMilliseconds(10), SelectMode.SelectRead);
            return isReady ? new BinaryReader(new MemoryStream(socket.Receive(ref sender))) : null;
        }
        catch (SocketException)
        {
            // Windows reports here that an earlier datagram found nobody.
            return null;
        }
    }
}
