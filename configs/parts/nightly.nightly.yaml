sinks:
  history: {type: history_recorder, inputs: [profile]}
