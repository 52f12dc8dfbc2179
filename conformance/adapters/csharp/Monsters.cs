#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

// A small replicated world: monsters with hit points, which players shoot at.
//
// It needs a transport that delivers every message once, in order. The server tells each player how its view differs
// from the last that it was sent. A message is a list of records, each of a u8 kind and two i32:
//
//     to a player:    Set monster hp, Gone monster, Death event, Done shots
//     to the server:  Shoot shot monster
//
// Even an empty message lets a player in, and the first answer tells it so.
namespace Tickspec.Monsters
{
    enum Kind : byte { Set, Gone, Death, Done, Shoot }

    static class Records
    {
        const int Size = 9;

        public static byte[] Encode(IEnumerable<(Kind Kind, int First, int Second)> records)
        {
            var message = new List<byte>();
            foreach (var (kind, first, second) in records)
            {
                message.Add((byte)kind);
                message.AddRange(BitConverter.GetBytes(first));
                message.AddRange(BitConverter.GetBytes(second));
            }
            return message.ToArray();
        }

        public static IEnumerable<(Kind Kind, int First, int Second)> Decode(byte[] message)
        {
            for (var at = 0; at + Size <= message.Length; at += Size)
            {
                yield return ((Kind)message[at], BitConverter.ToInt32(message, at + 1), BitConverter.ToInt32(message, at + 5));
            }
        }
    }

    sealed class Monster
    {
        public int Hp = 3;
        public readonly HashSet<int> HiddenFrom = new();
    }

    sealed class Server
    {
        const int MaxMonsters = 40;

        /// <summary>What the server knows of a player's connection.</summary>
        sealed class Link
        {
            public int Connection;
            /// <summary>The hit points that it has been sent, by monster.</summary>
            public Dictionary<int, int> Known = new();
            public readonly List<(Kind, int, int)> Outbox = new() { (Kind.Done, 0, 0) };
        }

        public readonly SortedDictionary<int, Monster> Monsters = new();
        readonly SortedDictionary<int, Link> links = new();
        readonly HashSet<int> gone = new();

        public int Deaths { get; private set; }

        /// <summary>A dead monster's number is used again.</summary>
        public void Spawn(Monster monster)
        {
            var number = 0;
            while (Monsters.ContainsKey(number)) number++;
            if (number < MaxMonsters) Monsters[number] = monster;
        }

        public void Hurt(int number)
        {
            if (!Monsters.TryGetValue(number, out var monster)) return;
            monster.Hp--;
            if (monster.Hp == 0) Kill(number);
        }

        public void Kill(int number)
        {
            Monsters.Remove(number);
            Deaths++;
            foreach (var link in links.Values) link.Outbox.Add((Kind.Death, Deaths, 0));
        }

        public void Remove(int player)
        {
            links.Remove(player);
            gone.Add(player);
        }

        /// <summary>Returns the number of each shot that it has taken up.</summary>
        public List<int> Receive(int player, int connection, byte[] message)
        {
            var shots = new List<int>();
            if (gone.Contains(player)) return shots;
            if (!links.TryGetValue(player, out var link) || connection > link.Connection)
            {
                link = new Link { Connection = connection }; // A rejoiner knows nothing.
                links[player] = link;
            }
            foreach (var (_, shot, number) in Records.Decode(message).Where(each => each.Kind == Kind.Shoot))
            {
                Hurt(number);
                link.Outbox.Add((Kind.Done, shot, 0));
                shots.Add(shot);
            }
            return shots;
        }

        public List<(int Player, int Connection, byte[] Message)> Tick()
        {
            var sends = new List<(int, int, byte[])>();
            foreach (var (player, link) in links)
            {
                var visible = Monsters.Where(each => !each.Value.HiddenFrom.Contains(player));
                var view = visible.ToDictionary(each => each.Key, each => each.Value.Hp);
                var records = link.Known.Keys.Except(view.Keys).Select(number => (Kind.Gone, number, 0)).ToList();
                records.AddRange(view.Except(link.Known).Select(each => (Kind.Set, each.Key, each.Value)));
                records.AddRange(link.Outbox);
                if (records.Count > 0) sends.Add((player, link.Connection, Records.Encode(records)));
                link.Known = view;
                link.Outbox.Clear();
            }
            return sends;
        }
    }

    sealed class Client
    {
        /// <summary>The hit points of each, by its number.</summary>
        public readonly SortedDictionary<int, int> Monsters = new();
        /// <summary>The shots that the server has not answered.</summary>
        public readonly List<int> Flying = new();
        List<byte[]> outbox = new() { Array.Empty<byte>() };
        int shots;

        public bool IsIn { get; private set; }

        /// <summary>Returns the shot's number.</summary>
        public int Shoot(int number)
        {
            shots++;
            Flying.Add(shots);
            outbox.Add(Records.Encode(new[] { (Kind.Shoot, shots, number) }));
            return shots;
        }

        /// <summary>Returns the number of each death to show.</summary>
        public List<int> Receive(byte[] message)
        {
            IsIn = true;
            var deaths = new List<int>();
            foreach (var (kind, number, hp) in Records.Decode(message))
            {
                if (kind == Kind.Set) Monsters[number] = hp;
                if (kind == Kind.Gone) Monsters.Remove(number);
                if (kind == Kind.Death) deaths.Add(number);
                if (kind == Kind.Done) Flying.RemoveAll(shot => shot <= number);
            }
            return deaths;
        }

        /// <summary>Returns the messages for the server.</summary>
        public List<byte[]> Tick()
        {
            var messages = outbox;
            outbox = new();
            return messages;
        }
    }
}
