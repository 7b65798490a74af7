sinks:
  report: {type: report, inputs: {digests: digest, analysis: diagnosis}}
