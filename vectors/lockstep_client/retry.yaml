# After one tick of twice retry_ms, any client has asked for the lowest missing frame in that very tick.
# These cases measure from there. A tick of 0 ms comes first, so that requests made on receiving a packet
# do not count towards that tick's round.
version: 1
role: lockstep_client
cases:
  - name: retry/bounds
    purpose: A request is not repeated within 99 ms, and has been by 400 ms.
    rules: [lockstep_client.repair.retry, lockstep_client.repair.pace]
    steps:
      - receive: {packet: {frames: {first_frame: 1, frames: [[2, 0]]}}}
      - tick: {elapsed_ms: 0, input: 0}
      - tick: {elapsed_ms: 400, input: 0}
        expect: {asked: [[0, 0]]}
      - tick: {elapsed_ms: 1, input: 0}
        repeat: 99
        expect: {quiet: true}
      - tick: {elapsed_ms: 1, input: 0}
        repeat: 300
      - tick: {elapsed_ms: 1, input: 0}
        expect: {asked: [[0, 0]]}

  - name: retry/never-gives-up
    purpose: The client keeps asking at the same pace, however many requests go unanswered.
    rules: [lockstep_client.repair.retry, lockstep_client.repair.pace]
    steps:
      - receive: {packet: {frames: {first_frame: 1, frames: [[2, 0]]}}}
      - tick: {elapsed_ms: 0, input: 0}
      - repeat: 300
        steps:
          - tick: {elapsed_ms: 400, input: 0}
            expect: {asked: [[0, 0]]}
          - tick: {elapsed_ms: 99, input: 0}
            expect: {quiet: true}

  - name: retry/traffic-does-not-postpone
    purpose: Tails and inputs that keep flowing do not put off a retry.
    rules: [lockstep_client.repair.retry]
    steps:
      - receive: {packet: {frames: {first_frame: 1, frames: [[2, 0]]}}}
      - tick: {elapsed_ms: 0, input: 0}
      - tick: {elapsed_ms: 400, input: 7}
      - receive: {packet: {frames: {first_frame: 1, frames: [[2, 0], [3, 0]]}}}
      - tick: {elapsed_ms: 100, input: 7}
      - receive: {packet: {frames: {first_frame: 1, frames: [[2, 0], [3, 0], [4, 0]]}}}
      - tick: {elapsed_ms: 100, input: 7}
      - receive: {packet: {frames: {first_frame: 2, frames: [[3, 0], [4, 0], [5, 0]]}}}
      - tick: {elapsed_ms: 100, input: 7}
      - repeat: 10
        steps:
          - receive: {packet: {frames: {first_frame: 3, frames: [[4, 0], [5, 0], [6, 0]]}}}
          - tick: {elapsed_ms: 100, input: 7}
            expect: {asked: [[0, 0]]}

  - name: retry/traffic-does-not-hasten
    purpose: Packets, consumes and a shrinking hole do not bring a retry forward.
    rules: [lockstep_client.repair.pace]
    steps:
      - receive: {packet: {frames: {first_frame: 3, frames: [[4, 0]]}}}
      - tick: {elapsed_ms: 0, input: 0}
      - tick: {elapsed_ms: 400, input: 0}
        expect: {asked: [[0, 2]]}
      - receive: {packet: {frames: {first_frame: 3, frames: [[4, 0], [5, 0]]}}}
        expect: {quiet: true}
      - tick: {elapsed_ms: 33, input: 0}
        expect: {quiet: true}
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0]]}}}
        expect: {quiet: true}
      - consume: {limit: 10}
        expect: {consumed: 1, quiet: true}
      - tick: {elapsed_ms: 33, input: 0}
        repeat: 2
        expect: {quiet: true}

  - name: retry/new-holes
    purpose: Requests for newer holes neither repeat nor put off the request for an older one.
    rules: [lockstep_client.repair.retry, lockstep_client.repair.pace, lockstep_client.repair.every_gap]
    steps:
      - receive: {packet: {frames: {first_frame: 1, frames: [[1, 0]]}}}
      - tick: {elapsed_ms: 0, input: 0}
      - tick: {elapsed_ms: 400, input: 0}
        expect: {asked: [[0, 0]]}
      - receive: {packet: {frames: {first_frame: 3, frames: [[1, 0]]}}}   # frame 2 is missing from 400 ms
      - tick: {elapsed_ms: 50, input: 0}
        repeat: 3
      - receive: {packet: {frames: {first_frame: 5, frames: [[1, 0]]}}}   # frame 4 from 550 ms
      - tick: {elapsed_ms: 50, input: 0}
        repeat: 4
      - tick: {elapsed_ms: 50, input: 0}   # 800 ms
        expect: {asked: [[0, 0], [2, 2]]}
      - tick: {elapsed_ms: 50, input: 0}
        repeat: 2
      - tick: {elapsed_ms: 50, input: 0}   # 950 ms
        expect: {asked: [[0, 0], [2, 2], [4, 4]]}

  - name: retry/hole-grows
    purpose: When the window slides and a hole grows, only its new frame may be asked for at once.
    rules: [lockstep_client.repair.pace, lockstep_client.repair.late_join]
    config: {window: 3}
    steps:
      - receive: {packet: {frames: {first_frame: 0, frames: [[1, 0]]}}}
      - receive: {packet: {frames: {first_frame: 9, frames: [[9, 9]]}}}
      - tick: {elapsed_ms: 0, input: 0}
      - tick: {elapsed_ms: 400, input: 0}
        expect: {asked: [[1, 2]]}
      - consume: {limit: 10}
        expect: {consumed: 1}
      - tick: {elapsed_ms: 50, input: 0}
        repeat: 7
      - tick: {elapsed_ms: 50, input: 0}
        expect: {asked: [[1, 3]]}

  - name: retry/shortest
    purpose: With retry_ms 2, a request is not repeated at the same instant, and has been by 4 ms.
    rules: [lockstep_client.repair.retry, lockstep_client.repair.pace]
    config: {retry_ms: 2}
    steps:
      - receive: {packet: {frames: {first_frame: 1, frames: [[2, 0]]}}}
      - tick: {elapsed_ms: 0, input: 0}
      - repeat: 3
        steps:
          - tick: {elapsed_ms: 4, input: 0}
            expect: {asked: [[0, 0]]}
          - tick: {elapsed_ms: 0, input: 0}
            expect: {quiet: true}

  - name: retry/longest
    purpose: With retry_ms 60,000, a request is not repeated within 29,999 ms, and has been by 120,000.
    rules: [lockstep_client.repair.retry, lockstep_client.repair.pace]
    config: {retry_ms: 60000}
    steps:
      - receive: {packet: {frames: {first_frame: 1, frames: [[2, 0]]}}}
      - tick: {elapsed_ms: 0, input: 0}
      - tick: {elapsed_ms: 120000, input: 0}
        expect: {asked: [[0, 0]]}
      - tick: {elapsed_ms: 29999, input: 0}
        expect: {quiet: true}
      - tick: {elapsed_ms: 90001, input: 0}
        expect: {asked: [[0, 0]]}

  - name: retry/long-running-clock
    purpose: Retries keep their pace as the clock passes 4,294,967,295 ms.
    rules: [lockstep_client.repair.retry, lockstep_client.repair.pace]
    steps:
      - receive: {packet: {frames: {first_frame: 1, frames: [[2, 0]]}}}
      - tick: {elapsed_ms: 0, input: 0}
      - tick: {elapsed_ms: 2147483640, input: 0}   # ends 16 ms short of 2^32
        repeat: 2
        expect: {asked: [[0, 0]]}
      - tick: {elapsed_ms: 11, input: 0}
        repeat: 9
        expect: {quiet: true}
      - tick: {elapsed_ms: 301, input: 0}
        expect: {asked: [[0, 0]]}
