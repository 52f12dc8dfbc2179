#nullable enable
using System;
using System.Buffers.Binary;
using System.Collections.Generic;
using System.Linq;

namespace Tickspec
{
    /// <summary>
    /// Peer-to-peer lockstep with a wire format of its own (spec/stack.md). Frame n holds every seat's nth input, and
    /// is final once all of them have arrived. A player's seat is its node, and a spectator is a peer with no seat.
    /// On each tick a peer sends each other peer these little-endian 32-bit words: a bit for each node that has gone;
    /// and for each seat, how many of its inputs the sender has, the number of the first that follows, how many follow,
    /// and those inputs. A player who comes back within the timeout is a new peer, and gets every input again, its own too.
    /// </summary>
    sealed class Peer
    {
        public const int MaxPlayers = 4;
        public const int TimeoutMs = 4000;

        /// <summary>A rejoiner may have to wait until the others have given up on a third.</summary>
        public const int ConnectTimeoutMs = 3 * TimeoutMs;

        /// <summary>How far a player's inputs may run ahead of its frames, and the most of one seat in a packet.</summary>
        const int Window = 32;

        /// <summary>stack.link.datagram</summary>
        public const int MaxDatagram = 4 * (1 + MaxPlayers * (3 + Window));

        /// <summary>Another peer, and the most that it has said it knows.</summary>
        sealed class Link
        {
            public readonly int Node;
            public readonly int[] Has = new int[MaxPlayers];
            public int Connection;
            public uint Gone;
            public long? HeardAt;

            public Link(int node) => Node = node;
        }

        readonly int node;
        readonly int players;
        readonly List<uint>[] inputs;
        readonly List<Link> links;
        uint gone;
        int nextFrame;
        long? startedAt;

        /// <summary>When it last heard from nobody.</summary>
        long isolatedAt;

        public Peer(int node, int players, IEnumerable<int> nodes)
        {
            this.node = node;
            this.players = players;
            inputs = Enumerable.Range(0, players).Select(_ => new List<uint>()).ToArray();
            links = nodes.Where(other => other != node).Select(other => new Link(other)).ToList();
        }

        public bool Connected => links.All(link => link.HeardAt != null);
        public bool Disconnected { get; private set; }

        bool IsGone(int peer) => (gone & (1u << peer)) != 0;

        /// <summary>The next packets say so. If they are lost, the others' timeouts serve.</summary>
        public void Leave() => gone |= 1u << node;

        public void Receive(long now, int from, int connection, byte[] packet)
        {
            var link = links.Find(each => each.Node == from);
            if (link == null || IsGone(from) || packet.Length % 4 != 0) return;
            if (connection > link.Connection) // stack.rejoin.recover: it has forgotten all that it had.
            {
                link.Connection = connection;
                link.Gone = 0;
                Array.Clear(link.Has, 0, link.Has.Length);
            }
            var words = ToWords(packet);

            var at = 1;
            for (var seat = 0; seat < players; seat++)
            {
                if (at + 3 > words.Length) return;
                var (has, first, count) = (words[at], words[at + 1], words[at + 2]);
                at += 3;
                if (first > inputs[seat].Count || count > words.Length - at) return;
                link.Has[seat] = Math.Max(link.Has[seat], (int)has);
                inputs[seat].AddRange(words.Skip(at).Take((int)count).Skip(inputs[seat].Count - (int)first));
                at += (int)count;
            }
            link.HeardAt = now;
            link.Gone |= words[0];
            gone |= words[0];
        }

        /// <summary>
        /// stack.link.timeout, stack.leave.notice. Call it after <see cref="Receive"/>, or a pause looks like silence.
        /// </summary>
        public void CheckLinks(long now)
        {
            startedAt ??= now;
            // A peer that hears nobody may be the one who is cut off, so it gives up on all of them or on none.
            if (links.All(link => now - link.HeardAt > TimeoutMs / 4)) isolatedAt = now;
            var isSure = now - isolatedAt > TimeoutMs || links.All(link => now - link.HeardAt > TimeoutMs);
            foreach (var link in links)
            {
                if (isSure && now - link.HeardAt > TimeoutMs) gone |= 1u << link.Node;
            }
            links.RemoveAll(link => IsGone(link.Node));
            var neverConnected = !Connected && now - startedAt > ConnectTimeoutMs;
            Disconnected |= neverConnected || IsGone(node) || Enumerable.Range(0, players).All(IsGone);
        }

        /// <summary>Returns whether there was room for the input.</summary>
        public bool Take(uint input)
        {
            // A rejoiner must not replace an input that another peer has from it.
            var lacksOwn = links.Any(link => link.Has[node] > inputs[node].Count);
            if (!Connected || lacksOwn || inputs[node].Count - nextFrame >= Window) return false;
            inputs[node].Add(input);
            return true;
        }

        /// <summary>
        /// stack.recovery.progress: an input is sent on every tick until it is acknowledged. A peer sends its own, and
        /// passes on a leaver's, whose last packets may have reached only some peers. It gives a rejoiner's back.
        /// </summary>
        public IEnumerable<(int To, byte[] Packet)> Packets()
        {
            foreach (var link in links)
            {
                var words = new List<uint> { gone };
                for (var seat = 0; seat < players; seat++)
                {
                    var most = seat == node || seat == link.Node || IsGone(seat) ? Window : 0;
                    var lacking = inputs[seat].Skip(link.Has[seat]).Take(most).ToList();
                    words.Add((uint)inputs[seat].Count);
                    words.Add((uint)link.Has[seat]);
                    words.Add((uint)lacking.Count);
                    words.AddRange(lacking);
                }
                yield return (link.Node, ToPacket(words));
            }
        }

        static uint[] ToWords(byte[] packet)
        {
            var words = new uint[packet.Length / 4];
            for (var i = 0; i < words.Length; i++)
            {
                words[i] = BinaryPrimitives.ReadUInt32LittleEndian(packet.AsSpan(4 * i));
            }
            return words;
        }

        static byte[] ToPacket(List<uint> words)
        {
            var packet = new byte[4 * words.Count];
            for (var i = 0; i < words.Count; i++)
            {
                BinaryPrimitives.WriteUInt32LittleEndian(packet.AsSpan(4 * i), words[i]);
            }
            return packet;
        }

        /// <summary>
        /// stack.leave.survive: a leaver's inputs are complete once every survivor has stopped listening to the same
        /// nodes, and none has more of them than this peer. From then on the seat plays 0.
        /// </summary>
        bool IsClosed(int seat) =>
            IsGone(seat) && links.All(link => link.Gone == gone && link.Has[seat] <= inputs[seat].Count);

        /// <summary>stack.frames.consecutive, stack.frames.agree: the frames that have become final.</summary>
        public List<(int Frame, uint[] Inputs)> Confirm()
        {
            var frames = new List<(int, uint[])>();
            while (Enumerable.Range(0, players).All(seat => inputs[seat].Count > nextFrame || IsClosed(seat)))
            {
                frames.Add((nextFrame, Array.ConvertAll(inputs, list => list.ElementAtOrDefault(nextFrame))));
                nextFrame++;
            }
            return frames;
        }
    }
}
