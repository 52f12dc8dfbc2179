version: 1
known_failures:
  - rule: replica.recovery.lag
    reason: With a fixed offset, a player whose first snapshot is late lags by that much for good.
