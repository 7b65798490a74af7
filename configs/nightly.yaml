# `full`, and a night in the history. `tracemill nightly` sets the options of `history`.
extends: full
replaceable: [history]

sinks:
  history: {type: history_recorder, inputs: [profile]}
  report:  {inputs: {digests: digest, analysis: assessment, evidence: evidence_files, night: history}}
