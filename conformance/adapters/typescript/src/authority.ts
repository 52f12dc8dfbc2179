// The snapshot server (spec/authority.md).

import { Arena, clientPacket, earn, MAX_COMMANDS, serverPacket, type Command } from "./arena.js";
import { fromHex, toHex, type Steps } from "./role.js";

const MAX_QUEUE = 128;
const MAX_CREDIT = 128;
const MAX_PER_TICK = 4;

export class Authority {
  private readonly arena: Arena;
  private readonly players: { ack: number; queue: Command[]; credit: number }[];
  private ticks = 0;

  constructor(
    players: number,
    private readonly send: (player: number, datagram: Uint8Array) => void,
  ) {
    this.arena = new Arena(players);
    this.players = Array.from({ length: players }, () => ({ ack: 0, queue: [], credit: 0 }));
  }

  receive(sender: number, datagram: Uint8Array): void {
    const player = this.players[sender];
    if (!player) throw new RangeError(`no player ${sender}`);
    const packet = clientPacket.decode(datagram).commands;
    if (!packet || packet.first === 0 || packet.commands.length > MAX_COMMANDS) return; // authority.packet.drop

    const { ack, queue } = player;
    packet.commands.forEach((command, i) => {
      // authority.queue.order, authority.queue.bound
      if (packet.first + i === ack + queue.length + 1 && queue.length < MAX_QUEUE) queue.push(command);
    });
  }

  tick(): void {
    const tick = ++this.ticks;
    this.players.forEach((player, number) => {
      player.credit = Math.min(player.credit + 1, MAX_CREDIT); // authority.credit.earn
      // authority.credit.limit
      for (const command of player.queue.splice(0, Math.min(player.credit, MAX_PER_TICK))) {
        this.arena.apply(number, command); // authority.command.owner
        player.credit--;
        player.ack++;
      }
    });

    const { units, resources } = this.arena;
    for (const purse of resources) earn(purse, 1); // authority.tick.income

    // authority.snapshot.everyone, authority.snapshot.ack, authority.snapshot.state
    this.players.forEach(({ ack, queue }, number) => {
      this.send(number, serverPacket.encode({ snapshot: { tick, ack, queued: queue.length, units, resources } }));
    });
  }
}

export function authoritySteps({ players }: { players: number }): Steps {
  const sent: object[] = [];
  const authority = new Authority(players, (player, datagram) => sent.push({ player, packet: toHex(datagram) }));
  return {
    tick() {
      authority.tick();
      return { send: sent.splice(0) };
    },
    receive({ player, packet }: { player: number; packet: string }) {
      authority.receive(player, fromHex(packet));
      return { send: sent.splice(0) };
    },
  };
}
