// A small snapshot game: players run along a track, and fire shots.
//
// The host hands each datagram to Receive, and calls Tick every TickMs for the ones to send. Players are numbered
// from 0, and each joins with its first datagram. One who comes back on a new connection keeps its avatar, and numbers
// its commands from 1 again. Datagrams are little-endian:
//
//   to the server, in every tick:  u32 number of the first command, u8 buttons of each
//   to a player, every third tick: u32 time, u32 number of its last command that ran,
//                                  and for each avatar u8 player, i32 x, i8 speed, u32 shots

#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;

namespace Tickspec.TrackGame
{
    static class Rules
    {
        public const int TickMs = 20;
        public const int MaxPlayers = 4;
        public const int TopSpeed = 3; // Units in a tick. Speed changes by 1 in a tick.
        public const int PushDistance = 50;
        public const int SnapshotTicks = 3;
        public const int PlaybackDelayMs = 100; // How far behind the newest snapshot other players are drawn.
        public const int MaxPending = 64; // A player with this many unacknowledged commands must wait.
        public const int MaxCredit = MaxPending; // Enough to run a whole backlog at once after an outage.
        public const int CommandsHeaderBytes = 4;
        public const int MaxDatagram = CommandsHeaderBytes + MaxPending;
    }

    [Flags]
    enum Buttons : byte { None = 0, Left = 1, Right = 2, Fire = 4 }

    struct Avatar
    {
        public int X;
        public int Speed;
        public uint Shots;

        /// <summary>Runs one command. The server and the prediction share this.</summary>
        public void Simulate(Buttons buttons)
        {
            var wanted = 0;
            if (buttons.HasFlag(Buttons.Right)) wanted += Rules.TopSpeed;
            if (buttons.HasFlag(Buttons.Left)) wanted -= Rules.TopSpeed;
            Speed += Math.Sign(wanted - Speed);
            X += Speed;
            if (buttons.HasFlag(Buttons.Fire)) Shots++;
        }
    }

    sealed class Snapshot
    {
        const int HeaderBytes = 8;
        const int AvatarBytes = 10;

        public uint Time;
        public uint Ack;
        public Dictionary<int, Avatar> Avatars = new(); // By player.

        public byte[] Encode()
        {
            var datagram = new byte[HeaderBytes + AvatarBytes * Avatars.Count];
            using var writer = new BinaryWriter(new MemoryStream(datagram));
            writer.Write(Time);
            writer.Write(Ack);
            foreach (var (player, avatar) in Avatars)
            {
                writer.Write((byte)player);
                writer.Write(avatar.X);
                writer.Write((sbyte)avatar.Speed);
                writer.Write(avatar.Shots);
            }
            return datagram;
        }

        public static Snapshot? Decode(byte[] datagram)
        {
            var bodyBytes = datagram.Length - HeaderBytes;
            if (bodyBytes < 0 || bodyBytes % AvatarBytes != 0) return null;
            using var reader = new BinaryReader(new MemoryStream(datagram));
            var snapshot = new Snapshot { Time = reader.ReadUInt32(), Ack = reader.ReadUInt32() };
            for (var i = 0; i < bodyBytes / AvatarBytes; i++)
            {
                var player = reader.ReadByte();
                var avatar = new Avatar { X = reader.ReadInt32(), Speed = reader.ReadSByte(), Shots = reader.ReadUInt32() };
                snapshot.Avatars[player] = avatar;
            }
            return snapshot;
        }
    }

    sealed class Server
    {
        /// <summary>What the server knows of a player.</summary>
        sealed class Member
        {
            public Avatar Avatar;
            public int Connection;
            public uint Ack; // The number of the last command that ran.
            public int Credit = Rules.MaxCredit; // Each command costs 1, and each tick earns 1.
        }

        readonly Dictionary<int, Member> members = new();
        readonly HashSet<int> gone = new(); // So that a delayed datagram brings nobody back.
        int ticks;

        public void Receive(int player, int connection, byte[] datagram)
        {
            if (player >= Rules.MaxPlayers || gone.Contains(player) || datagram.Length < Rules.CommandsHeaderBytes) return;
            if (!members.TryGetValue(player, out var member))
            {
                members[player] = member = new Member { Avatar = new Avatar { X = 100 * (player + 1) } };
            }
            if (connection > member.Connection) // replica.rejoin.recover
            {
                member.Connection = connection;
                member.Ack = 0;
            }
            using var reader = new BinaryReader(new MemoryStream(datagram));
            long number = reader.ReadUInt32();
            foreach (var buttons in datagram.Skip(Rules.CommandsHeaderBytes))
            {
                // Commands run once and in order. One that must wait will be sent again.
                if (number == member.Ack + 1 && member.Credit > 0)
                {
                    member.Avatar.Simulate((Buttons)buttons);
                    member.Ack++;
                    member.Credit--;
                }
                number++;
            }
        }

        public void Push(int player)
        {
            if (members.TryGetValue(player, out var member)) member.Avatar.X += Rules.PushDistance;
        }

        public void Remove(int player)
        {
            members.Remove(player);
            gone.Add(player);
        }

        public Dictionary<int, Avatar> Avatars() => members.ToDictionary(each => each.Key, each => each.Value.Avatar);

        /// <summary>Returns each datagram to send, with its player and connection.</summary>
        public List<(int Player, int Connection, byte[] Datagram)> Tick(uint now)
        {
            foreach (var member in members.Values) member.Credit = Math.Min(member.Credit + 1, Rules.MaxCredit);
            var sends = new List<(int, int, byte[])>();
            if (++ticks % Rules.SnapshotTicks != 0) return sends;
            var avatars = Avatars();
            foreach (var (player, member) in members)
            {
                sends.Add((player, member.Connection, new Snapshot { Time = now, Ack = member.Ack, Avatars = avatars }.Encode()));
            }
            return sends;
        }
    }

    sealed class Client
    {
        readonly List<(uint Number, Buttons Buttons)> pending = new(); // Commands that the server has not acknowledged.
        readonly List<Snapshot> snapshots = new(); // Oldest first.
        Avatar predicted;
        uint nextNumber = 1;
        long playback; // The server's time at which other players are drawn.

        public Client(int player) => Player = player;

        public int Player { get; }
        public bool Joined => snapshots.Count > 0;

        public void Receive(byte[] datagram)
        {
            var snapshot = Snapshot.Decode(datagram);
            if (snapshot == null || !snapshot.Avatars.ContainsKey(Player)) return;
            if (Joined && snapshot.Time <= snapshots[^1].Time) return;
            snapshots.Add(snapshot);

            // Start again from the server's avatar, and replay what it has yet to run.
            pending.RemoveAll(command => command.Number <= snapshot.Ack);
            predicted = snapshot.Avatars[Player];
            foreach (var command in pending) predicted.Simulate(command.Buttons);
        }

        /// <summary>Call it once in a tick. Returns false if the player must wait.</summary>
        public bool GiveInput(Buttons buttons)
        {
            if (!Joined || pending.Count >= Rules.MaxPending) return false;
            pending.Add((nextNumber++, buttons));
            predicted.Simulate(buttons);
            return true;
        }

        /// <summary>Returns the datagram for the server, which repeats every pending command.</summary>
        public byte[] Tick()
        {
            if (Joined) AdvancePlayback();
            var datagram = new byte[Rules.CommandsHeaderBytes + pending.Count];
            using var writer = new BinaryWriter(new MemoryStream(datagram));
            writer.Write(nextNumber - (uint)pending.Count);
            foreach (var command in pending) writer.Write((byte)command.Buttons);
            return datagram;
        }

        /// <summary>Waits at the newest snapshot in an outage, and catches up after it.</summary>
        void AdvancePlayback()
        {
            long newest = snapshots[^1].Time;
            playback = Math.Min(playback + Rules.TickMs, newest);
            playback = Math.Max(playback, newest - Rules.PlaybackDelayMs);
            while (snapshots.Count > 1 && snapshots[1].Time <= playback) snapshots.RemoveAt(0);
        }

        /// <summary>Returns the x and the shots to show for each player.</summary>
        public Dictionary<int, (double X, uint Shots)> Draw()
        {
            var shown = new Dictionary<int, (double, uint)>();
            if (!Joined) return shown;
            var before = snapshots[0];
            var after = snapshots.Count > 1 ? snapshots[1] : before;
            var between = before.Time < playback && playback < after.Time;
            var part = between ? (double)(playback - before.Time) / (after.Time - before.Time) : 0;
            foreach (var (player, end) in after.Avatars)
            {
                var start = before.Avatars.GetValueOrDefault(player, end);
                shown[player] = (start.X + part * ((double)end.X - start.X), start.Shots);
            }
            shown[Player] = (predicted.X, predicted.Shots);
            return shown;
        }
    }
}
