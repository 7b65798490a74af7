# `full`, and a night in the history. `tracemill nightly` sets the options of `history`.
extends: full

sinks:
  history: {type: history_recorder, inputs: [profile]}
