transforms:
  digest:
    type: digest
    inputs:
      kernels: kernels
      host: host
      device: device
      allocations: allocations
      memory: memory_samples
      launches: launches
      steps: steps
      step_times: step_times
      communication: comm_ops
      links: comm_links
      minddata: minddata_summary
  diagnosis: {type: diagnosis, inputs: [digest]}
  findings:  {type: findings, inputs: [diagnosis]}
