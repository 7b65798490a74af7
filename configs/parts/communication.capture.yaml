sinks:
  communication: {type: communication_viewer, inputs: {steps: steps, operators: comm_ops}}
  communication_matrix: {type: communication_matrix_viewer, inputs: [comm_picks]}
