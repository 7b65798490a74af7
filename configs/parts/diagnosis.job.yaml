sinks:
  verdict: {type: verdict, inputs: [diagnosis]}
