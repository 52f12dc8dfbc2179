// A small peer-to-peer rollback library, and a tiny game to play on it.
//
// Each peer simulates a frame without waiting for the others' inputs, and guesses that they are unchanged. When a
// guess proves wrong, it loads the state from before that frame and simulates again. Times are in milliseconds.
//
// There is one kind of datagram, which goes to every peer in every update. It is a list of little-endian 32-bit words:
//
//     ack       how many of the receiver's inputs the sender has
//     checked   how many frames the sender has simulated with no guess
//     checksum  of its state after those frames
//     first     the frame of the first input
//     input...  the sender's inputs that the receiver has not acknowledged
//
// The match ends for everyone when a peer falls silent. A session trusts its peers and the UDP checksum, and keeps
// every input in memory.

#nullable enable
using System;
using System.Buffers.Binary;
using System.Collections.Generic;
using System.Linq;

namespace Tickspec.Peers
{
    static class Words
    {
        public static byte[] Pack(IReadOnlyList<uint> words)
        {
            var bytes = new byte[4 * words.Count];
            for (var i = 0; i < words.Count; i++) BinaryPrimitives.WriteUInt32LittleEndian(bytes.AsSpan(4 * i), words[i]);
            return bytes;
        }

        public static uint[] Unpack(byte[] bytes)
        {
            var words = new uint[bytes.Length / 4];
            for (var i = 0; i < words.Length; i++) words[i] = BinaryPrimitives.ReadUInt32LittleEndian(bytes.AsSpan(4 * i));
            return words;
        }

        /// <summary>FNV-1a, since <c>HashCode</c> differs from one process to the next.</summary>
        public static uint Checksum(byte[] state) =>
            state.Aggregate(0x811C9DC5, (hash, next) => unchecked((hash ^ next) * 0x01000193));
    }

    /// <summary>Stands for your game. A session calls <c>Save</c>, <c>Load</c> and <c>Advance</c>.</summary>
    class Game
    {
        uint[] positions;

        public Game(int players) => positions = new uint[players];

        public uint Wind { get; set; } = 1;

        public byte[] Save() => Words.Pack(positions);

        public void Load(byte[] state) => positions = Words.Unpack(state);

        public virtual void Advance(int frame, uint[] inputs)
        {
            for (var seat = 0; seat < inputs.Length; seat++)
            {
                positions[seat] = unchecked(31 * positions[seat] + inputs[seat] + Wind);
            }
        }
    }

    /// <summary>One player's end of a match. Every player must give the same input delay.</summary>
    sealed class Session
    {
        public const int FrameMs = 16;
        public const int TimeoutMs = 2000;
        /// <summary>How many frames a session may simulate on guesses.</summary>
        public const int MaxPrediction = 8;
        public const int MaxInputDelay = 6;
        const int HeaderWords = 4;
        /// <summary>Each of two peers can get only so far ahead of what it has heard from the other.</summary>
        public const int MaxDatagram = 4 * (HeaderWords + 2 * (MaxPrediction + MaxInputDelay + 1));

        sealed class Peer
        {
            public int Seat;
            public int Acked; // How many of our inputs it has.
            public int Lead; // How many frames it thinks that it is ahead of us.
            public long? HeardAt;
        }

        readonly Game game;
        readonly int inputDelay;
        readonly List<Peer> peers;
        // The real inputs, by seat and then by frame. The first few frames have none.
        readonly List<uint>[] inputs;
        readonly List<uint> mine;
        // For each frame that may yet be rolled back: the state before it, and the inputs that it was simulated with.
        readonly Dictionary<int, byte[]> states = new();
        readonly Dictionary<int, uint[]> used = new();
        int checkedFrames; // How many frames are known to be right.
        readonly List<uint> checksums = new(); // By that count.
        long? startedAt;
        long nextFrameAt;

        public Session(Game game, int seat, int players, int inputDelay)
        {
            if (inputDelay is < 0 or > MaxInputDelay)
                throw new ArgumentOutOfRangeException(nameof(inputDelay), $"It must be from 0 to {MaxInputDelay}.");
            this.game = game;
            this.inputDelay = inputDelay;
            var seats = Enumerable.Range(0, players);
            peers = seats.Where(other => other != seat).Select(other => new Peer { Seat = other, Acked = inputDelay }).ToList();
            inputs = seats.Select(_ => new uint[inputDelay].ToList()).ToArray();
            mine = inputs[seat];
            states[0] = game.Save();
            checksums.Add(Words.Checksum(states[0]));
        }

        /// <summary>The next to simulate.</summary>
        public int Frame { get; private set; }

        /// <summary>Whether every peer has been heard from.</summary>
        public bool Running { get; private set; }

        public bool TimedOut { get; private set; }

        public bool Desynced { get; private set; }

        /// <summary>Only the first call in each frame counts, since its input may have been sent.</summary>
        public void AddLocalInput(uint buttons)
        {
            if (mine.Count == Frame + inputDelay) mine.Add(buttons);
        }

        public void Receive(long now, int sender, byte[] datagram)
        {
            var words = Words.Unpack(datagram);
            var peer = peers.Find(each => each.Seat == sender);
            if (peer == null || words.Length < HeaderWords) return;
            var ack = (int)words[0];
            var theirChecked = words[1];
            var theirChecksum = words[2];
            var first = words[3];

            peer.HeardAt = now;
            peer.Acked = Math.Max(peer.Acked, ack);
            var theirs = inputs[sender];
            var alreadyHad = theirs.Count - first;
            if (alreadyHad >= 0 && HeaderWords + alreadyHad <= words.Length)
            {
                theirs.AddRange(words.Skip(HeaderWords + (int)alreadyHad));
                peer.Lead = theirs.Count - ack;
            }
            if (theirChecked <= checkedFrames && theirChecksum != checksums[(int)theirChecked]) Desynced = true;
        }

        /// <summary>Simulates at most one new frame, and returns the datagrams to send.</summary>
        public List<(int To, byte[] Packet)> Update(long now)
        {
            WatchPeers(now);
            if (TimedOut) return new();
            CorrectGuesses();
            if (MayAdvance(now))
            {
                Simulate(Frame);
                Frame++;
                // Time sync: a peer that is ahead has all the rollbacks, so it slows down.
                var length = IsAhead() ? FrameMs * 5 / 4 : FrameMs;
                nextFrameAt = Math.Max(nextFrameAt, now - FrameMs) + length;
            }
            return peers.ConvertAll(peer => (peer.Seat, Datagram(peer)));
        }

        void WatchPeers(long now)
        {
            startedAt ??= now;
            Running = peers.All(peer => peer.HeardAt != null);
            if (peers.Any(peer => now - (peer.HeardAt ?? startedAt) >= TimeoutMs)) TimedOut = true;
        }

        void CorrectGuesses()
        {
            for (var frame = checkedFrames; frame < Frame; frame++)
            {
                if (used[frame].SequenceEqual(InputsFor(frame))) continue;
                RollBack(frame);
                break;
            }
            var known = Math.Min(Frame, inputs.Min(given => given.Count));
            while (checkedFrames < known)
            {
                states.Remove(checkedFrames);
                used.Remove(checkedFrames);
                checkedFrames++;
                checksums.Add(Words.Checksum(states[checkedFrames]));
            }
        }

        void RollBack(int firstWrong)
        {
            game.Load(states[firstWrong]);
            for (var frame = firstWrong; frame < Frame; frame++) Simulate(frame);
        }

        bool MayAdvance(long now)
        {
            var hasInput = mine.Count > Frame + inputDelay;
            var mayGuess = Frame - checkedFrames < MaxPrediction;
            return Running && hasInput && mayGuess && now >= nextFrameAt;
        }

        /// <summary>Each seat's real input, or else a guess: the last that it gave.</summary>
        uint[] InputsFor(int frame) =>
            Array.ConvertAll(inputs, given => given.Count == 0 ? 0 : given[Math.Min(frame, given.Count - 1)]);

        void Simulate(int frame)
        {
            used[frame] = InputsFor(frame);
            game.Advance(frame, used[frame]);
            states[frame + 1] = game.Save();
        }

        /// <summary>Latency adds to the lead that each end sees, so half their difference is the true lead.</summary>
        bool IsAhead() => peers.Any(peer => mine.Count - inputs[peer.Seat].Count - peer.Lead > 2);

        byte[] Datagram(Peer peer)
        {
            var first = peer.Acked; // Resend every input that has not been acknowledged.
            var ack = inputs[peer.Seat].Count;
            var words = new List<uint> { (uint)ack, (uint)checkedFrames, checksums[checkedFrames], (uint)first };
            for (var frame = first; frame < mine.Count; frame++) words.Add(mine[frame]);
            return Words.Pack(words);
        }
    }
}
